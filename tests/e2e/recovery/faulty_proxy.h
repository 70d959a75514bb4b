#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <limits>
#include <mutex>
#include <string>
#include <vector>

#include "tests/e2e/recovery/mock_http_server.h"

namespace binrelay::harness {

// Selects requests. By default, all of them.
struct Requests {
  std::string method;
  std::string containing;                       // A part of the path or the query.
  int times = std::numeric_limits<int>::max();  // A fault ends after striking this often.
};

// An error as S3 words it. `more` is XML to go inside it.
HttpReply S3ErrorReply(int status, const std::string& code, const std::string& more = "",
                       const std::string& headers = "");

// Forwards HTTP requests to an S3 server on 127.0.0.1, and spoils those that it is told to. Of the
// faults that select a request, the oldest strikes. Any thread may call it.
class FaultyProxy {
 public:
  explicit FaultyProxy(int target_port);
  ~FaultyProxy() { Heal(); }

  int port() const { return server_.port(); }
  std::string endpoint() const { return server_.endpoint(); }

  // Answers with that error, such as 503 and "SlowDown". The server sees nothing.
  void Refuse(int status, const std::string& code, const Requests& which = {});
  // Holds each request for that long, or until Heal(), and then forwards it.
  void Delay(std::chrono::milliseconds delay, const Requests& which = {});
  void Stall(const Requests& which = {}) { Delay(std::chrono::hours(1), which); }
  // Cuts the connection. The server sees nothing.
  void Cut(const Requests& which = {});
  // Lets the server do the work, and cuts the connection in place of its reply.
  void LoseReply(const Requests& which = {});
  // Cuts the connection halfway through the reply's body.
  void TruncateReply(const Requests& which = {});
  // Any other fault. The handler may call Forward().
  void Intercept(const Requests& which, MockHttpServer::Handler handler);
  // Ends all faults.
  void Heal();

  // The server's own reply, or a cut if it is down.
  HttpReply Forward(const HttpRequest& request) const;

  // How many such requests have come, spoiled ones too.
  int requests(const Requests& which = {}) const;
  int connections() const { return server_.connections(); }
  // The bytes of all replies so far.
  std::uint64_t reply_bytes() const { return reply_bytes_; }

 private:
  struct Fault {
    Requests which;
    MockHttpServer::Handler handler;
  };

  HttpReply Answer(const HttpRequest& request);

  const int target_port_;
  mutable std::mutex mutex_;
  std::condition_variable healed_;
  std::vector<Fault> faults_;
  int heals_ = 0;
  std::vector<HttpRequest> seen_;  // Without headers and bodies.
  std::atomic<std::uint64_t> reply_bytes_ = 0;
  MockHttpServer server_;
};

}  // namespace binrelay::harness
