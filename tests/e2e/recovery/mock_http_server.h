#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <string>
#include <thread>

#include "tests/harness/os/socket.h"

namespace binrelay::harness {

struct HttpRequest {
  std::string method;
  std::string target;                          // The path and the query, as they were sent.
  std::map<std::string, std::string> headers;  // By their names in lower case.
  std::string body;

  // Empty if there is none.
  std::string Header(const std::string& name) const;
};

struct HttpReply {
  // Each of the `headers` ends in CRLF.
  static HttpReply With(int status, const std::string& body, const std::string& headers = "");

  std::string bytes;    // As they go over the wire, so they need not be well-formed.
  bool closes = false;  // Whether the connection is cut after them.
};

// Answers HTTP/1.1 on 127.0.0.1. Calls the handler from one thread for each connection.
class MockHttpServer {
 public:
  using Handler = std::function<HttpReply(const HttpRequest&)>;

  explicit MockHttpServer(Handler handler);
  ~MockHttpServer();

  int port() const { return port_.number(); }
  std::string endpoint() const { return "http://" + port_.address(); }
  // How many it has accepted.
  int connections() const { return accepted_; }

 private:
  struct Connection {
    Socket socket;
    std::jthread thread;
  };

  void Accept();
  void Serve(const Socket& socket) const;

  Handler handler_;
  Port port_;
  Socket listener_;
  std::atomic<int> accepted_ = 0;
  std::list<Connection> connections_;
  std::thread acceptor_;
};

}  // namespace binrelay::harness
