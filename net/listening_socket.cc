#include "net/listening_socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/c_handle.h"

namespace binrelay {
namespace {

// Sets errno if it fails.
bool ListenAt(int socket, const addrinfo& place) {
  constexpr int kOn = 1, kOff = 0;
  setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &kOn, sizeof kOn);
  if (place.ai_family == AF_INET6)
    setsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &kOff, sizeof kOff);
  return bind(socket, place.ai_addr, place.ai_addrlen) == 0 && listen(socket, SOMAXCONN) == 0;
}

}  // namespace

Result<ListeningSocket> ListeningSocket::Open(const Address& address) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  const std::string port = std::to_string(address.port);
  if (const int error = getaddrinfo(address.host.c_str(), port.c_str(), &hints, &first))
    return Status::Io(gai_strerror(error)).In(address.ToString());
  const CHandle<addrinfo, freeaddrinfo> found(first);
  int error = 0;
  // A name's first address may be one that this machine lacks, such as ::1 without IPv6. If one is
  // in use, the name's clients would reach that other program, so the next will not do.
  for (const addrinfo* place = first; place && error != EADDRINUSE; place = place->ai_next) {
    ListeningSocket listening(
        socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (listening.descriptor() >= 0 && ListenAt(listening.descriptor(), *place)) return listening;
    error = errno;
  }
  return Status::FromErrno(error, address.ToString());
}

std::uint16_t ListeningSocket::Port() const {
  sockaddr_in6 own{};  // The larger of the two kinds; the port is at the same place in both.
  socklen_t size = sizeof own;
  getsockname(descriptor(), reinterpret_cast<sockaddr*>(&own), &size);
  return ntohs(own.sin6_port);
}

}  // namespace binrelay
