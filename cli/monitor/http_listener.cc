#include "cli/monitor/http_listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/c_handle.h"

namespace binrelay {
namespace {

void SetSocketOption(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof value);
}

// Sets errno if it fails.
bool ListenAt(int socket, const addrinfo& place, Duration send_timeout) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(send_timeout).count();
  SetSocketOption(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  SetSocketOption(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, static_cast<int>(milliseconds));
  if (place.ai_family == AF_INET6) SetSocketOption(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  return bind(socket, place.ai_addr, place.ai_addrlen) == 0 && listen(socket, SOMAXCONN) == 0;
}

}  // namespace

HttpListener::~HttpListener() {
  if (socket_ >= 0) close(socket_);
}

Status HttpListener::Open(const Address& address, Duration send_timeout) {
  const std::string action = "cannot listen for HTTP on " + address.ToString();
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &first) !=
      0) {
    return Status::Io("unknown host").In(action);
  }
  const CHandle<addrinfo, freeaddrinfo> found(first);
  int error = 0;
  for (const addrinfo* place = first; place != nullptr; place = place->ai_next) {
    socket_ = ::socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (socket_ >= 0 && ListenAt(socket_, *place, send_timeout)) return Status::Ok();
    error = errno;
    if (socket_ >= 0) close(std::exchange(socket_, -1));
  }
  return Status::FromErrno(error, action);
}

std::uint16_t HttpListener::Port() const {
  sockaddr_in6 own{};  // The larger of the two kinds; the port is at the same place in both.
  socklen_t size = sizeof own;
  getsockname(socket_, reinterpret_cast<sockaddr*>(&own), &size);
  return ntohs(own.sin6_port);
}

}  // namespace binrelay
