#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/status.h"
#include "net/address.h"

namespace binrelay {

struct HttpPage {
  std::string type;
  std::string body;
  int status = 200;
};

// By path. They are called from the server's thread, so they must not wait for a network.
using HttpPages = std::map<std::string, std::function<HttpPage()>>;

// Answers GET and HEAD, on a thread of its own, until it is destroyed. No client can make it wait,
// or hold more memory, time or descriptors than docs/limits.md says.
class HttpServer {
 public:
  static Result<std::unique_ptr<HttpServer>> Start(const Address& address, const HttpPages& pages);
  HttpServer();
  ~HttpServer();

  // The port is the real one, also if 0 was asked for.
  const Address& address() const { return address_; }

 private:
  class Daemon;

  std::unique_ptr<Daemon> daemon_;
  Address address_;
};

// The body of a page that comes with status 200. Its size and time are limited, and no proxy is
// used.
Result<std::string> HttpGet(const Address& address, const std::string& path);

}  // namespace binrelay
