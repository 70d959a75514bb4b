#include "tests/e2e/recovery/mock_http_server.h"

#include <fmt/core.h>

#include "base/text.h"

namespace binrelay::harness {
namespace {

HttpRequest ParseHead(std::string_view head) {
  const std::vector<std::string_view> lines = Split(head, '\n');
  const std::vector<std::string_view> words = Split(lines.front(), ' ');
  HttpRequest request{.method = std::string(words.at(0)), .target = std::string(words.at(1))};
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const std::size_t colon = lines[i].find(':');
    request.headers[ToLower(lines[i].substr(0, colon))] = Trim(lines[i].substr(colon + 1));
  }
  return request;
}

// Nothing once the connection has ended. Clients wait for each reply, so no bytes are left over.
std::optional<HttpRequest> ReceiveRequest(const Socket& socket) {
  std::string bytes;
  const auto receive = [&] {
    const std::string more = socket.ReceiveSome(std::string::npos);
    bytes += more;
    return !more.empty();
  };
  while (!Contains(bytes, "\r\n\r\n")) {
    if (!receive() || !IsLetter(bytes.front())) return std::nullopt;
  }
  const std::size_t head_size = bytes.find("\r\n\r\n");
  HttpRequest request = ParseHead(std::string_view(bytes).substr(0, head_size));
  bytes.erase(0, head_size + 4);
  const std::uint64_t length = ParseUnsigned(request.Header("content-length")).value_or(0);
  while (bytes.size() < length) {
    if (!receive()) return std::nullopt;
  }
  request.body = std::move(bytes);
  return request;
}

}  // namespace

std::string HttpRequest::Header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

HttpReply HttpReply::With(int status, const std::string& body, const std::string& headers) {
  return {fmt::format("HTTP/1.1 {} Mock\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(),
                      headers, body)};
}

MockHttpServer::MockHttpServer(Handler handler)
    : handler_(std::move(handler)),
      listener_(Socket::TryListen(port()).value()),
      acceptor_([this] { Accept(); }) {}

MockHttpServer::~MockHttpServer() {
  listener_.Shutdown();
  acceptor_.join();
  for (const Connection& connection : connections_) connection.socket.Shutdown();
}

void MockHttpServer::Accept() {
  while (std::optional<Socket> socket = listener_.Accept()) {
    ++accepted_;
    Connection& connection = connections_.emplace_back(Connection{std::move(*socket)});
    connection.thread = std::jthread([this, &connection] { Serve(connection.socket); });
  }
}

void MockHttpServer::Serve(const Socket& socket) const {
  while (const std::optional<HttpRequest> request = ReceiveRequest(socket)) {
    const HttpReply reply = handler_(*request);
    if (!socket.Send(reply.bytes) || reply.closes) break;
  }
  socket.Shutdown();
}

}  // namespace binrelay::harness
