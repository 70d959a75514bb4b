#include "cli/monitor/http.h"

#include <httplib.h>

#include <cerrno>

#include "base/thread_name.h"

namespace binrelay {
namespace {

constexpr std::size_t kThreads = 8;
constexpr time_t kTimeoutSeconds = 5;
constexpr const char* kOnlyItself =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; connect-src "
    "'self'; img-src data:";

// The library's default, SO_REUSEPORT, would let two relays share a port without noticing.
void ReuseAddressOnly(int socket) {
  const int on = 1;
  setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
}

// Runs before a request's body is read, so nobody can make the relay hold one.
httplib::Server::HandlerResponse RefuseWrites(const httplib::Request& request,
                                              httplib::Response& response) {
  if (request.method == "GET" || request.method == "HEAD") {
    return httplib::Server::HandlerResponse::Unhandled;
  }
  response.status = 405;
  response.set_header("Allow", "GET, HEAD");
  return httplib::Server::HandlerResponse::Handled;
}

}  // namespace

// A connection occupies a thread, so none is kept for a second request.
HttpServer::HttpServer() : server_(std::make_unique<httplib::Server>()) {
  server_->new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server_->set_socket_options(ReuseAddressOnly);
  server_->set_pre_routing_handler(RefuseWrites);
  server_->set_default_headers({{"Cache-Control", "no-store"},
                                {"X-Content-Type-Options", "nosniff"},
                                {"Content-Security-Policy", kOnlyItself}});
  server_->set_keep_alive_max_count(1);
  server_->set_keep_alive_timeout(1);
  server_->set_read_timeout(kTimeoutSeconds);
  server_->set_write_timeout(kTimeoutSeconds);
}

HttpServer::~HttpServer() {
  if (!thread_.joinable()) return;
  server_->stop();
  thread_.join();
}

Result<std::unique_ptr<HttpServer>> HttpServer::Start(const Address& address,
                                                      const HttpPages& pages) {
  auto http = std::make_unique<HttpServer>();
  httplib::Server& server = *http->server_;
  for (const auto& [path, render] : pages) {
    server.Get(path, [render = render](const auto&, httplib::Response& reply) {
      const HttpPage page = render();
      reply.status = page.status;
      reply.set_content(page.body, page.type.c_str());
    });
  }
  TRY(http->Bind(address));
  http->thread_ = std::thread([&server] {
    NameThisThread("http");  // The threads of its pool inherit the name.
    server.listen_after_bind();
  });
  while (!server.is_running()) std::this_thread::yield();  // Until then, stop() would be ignored.
  return http;
}

Status HttpServer::Bind(const Address& address) {
  errno = 0;
  int port = address.port;
  if (port == 0) {
    port = server_->bind_to_any_port(address.host);
  } else if (!server_->bind_to_port(address.host, port)) {
    port = -1;
  }
  const int error = errno;
  if (port < 0) {
    const std::string action = "cannot listen for HTTP on " + address.ToString();
    const bool is_known = error == EADDRINUSE || error == EADDRNOTAVAIL || error == EACCES;
    return is_known ? Status::FromErrno(error, action) : Status::Io("unknown host").In(action);
  }
  address_ = {address.host, static_cast<std::uint16_t>(port)};
  return Status::Ok();
}

Result<std::string> HttpGet(const Address& address, const std::string& path) {
  httplib::Client client(address.host, address.port);
  client.set_connection_timeout(kTimeoutSeconds);
  client.set_read_timeout(kTimeoutSeconds);
  const httplib::Result reply = client.Get(path);
  if (!reply) return Status::Io("nothing answers at " + address.ToString());
  if (reply->status == 200) return reply->body;
  return Status::Io(address.ToString() + " answers with status " + std::to_string(reply->status));
}

}  // namespace binrelay
