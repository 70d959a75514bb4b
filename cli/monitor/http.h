#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "base/status.h"
#include "net/address.h"

namespace httplib {
class Server;
}

namespace binrelay {

struct HttpPage {
  std::string type;
  std::string body;
  int status = 200;
};

// By path. Any thread may call them.
using HttpPages = std::map<std::string, std::function<HttpPage()>>;

// Answers GET and HEAD, on threads of its own, until it is destroyed.
class HttpServer {
 public:
  static Result<std::unique_ptr<HttpServer>> Start(const Address& address, const HttpPages& pages);
  HttpServer();
  ~HttpServer();

  // The port is the real one, also if 0 was asked for.
  const Address& address() const { return address_; }

 private:
  Status Bind(const Address& address);

  std::unique_ptr<httplib::Server> server_;
  Address address_;
  std::thread thread_;
};

// The body of a page that comes with status 200.
Result<std::string> HttpGet(const Address& address, const std::string& path);

}  // namespace binrelay
