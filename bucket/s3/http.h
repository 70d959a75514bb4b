#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "bucket/s3/cancellation.h"
#include "bucket/s3/url.h"

namespace binrelay::s3 {

// Names are in lower case.
using Headers = std::map<std::string, std::string>;

struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t count = 0;  // Not zero.
};

struct HttpRequest {
  std::string method = "GET";
  Url url;
  Headers headers;
  Bytes body;
  // If the server ignores the range and answers 200, the body is cut down to it on the way in.
  std::optional<ByteRange> range;
  // How long the exchange may go without moving a byte.
  Duration stall_timeout = std::chrono::seconds(4);
  // Whether http_proxy and its like apply. They never do to this machine's own addresses.
  bool may_use_proxy = true;
};

struct HttpResponse {
  bool IsSuccess() const { return status / 100 == 2; }
  // Whether the status says to come back later.
  bool IsTransient() const;
  // Empty if there is none.
  std::string Header(const std::string& name) const;

  int status = 0;
  Headers headers;
  std::string body;
};

// Blocking HTTP that keeps its connections open. Any thread may call it.
class HttpClient {
 public:
  // Without a `ca_bundle` it trusts the system's authorities.
  HttpClient(std::string ca_bundle, const Cancellation& cancellation);
  ~HttpClient();

  // Any whole reply is a success, whatever its status. Follows no redirect. libcurl sends a request
  // again if a kept connection turns out to be dead, so the server may get it twice.
  Result<HttpResponse> Send(const HttpRequest& request);

 private:
  struct Connection;

  std::unique_ptr<Connection> TakeConnection();

  const std::string ca_bundle_;
  const Cancellation& cancellation_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

// Makes a server's own words fit for one line of an error, without any of the `secrets`.
std::string Excerpt(std::string_view text, const std::vector<std::string>& secrets);

}  // namespace binrelay::s3
