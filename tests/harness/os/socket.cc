#include "tests/harness/os/socket.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

Descriptor NewSocket(int family) {
  return {socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"};
}

void Enable(const Descriptor& fd, int level, int option) {
  const int on = 1;
  if (setsockopt(fd.get(), level, option, &on, sizeof on) != 0) ThrowErrno("setsockopt");
}

sockaddr_in Loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

template <class Address>
bool Bind(const Descriptor& fd, const Address& address) {
  return bind(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

// An abstract socket name is a lock that needs no file and ends with its process.
bool Claim(const Descriptor& fd, int port) {
  sockaddr_un address{.sun_family = AF_UNIX};
  ("binrelay-test-port-" + std::to_string(port))
      .copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return Bind(fd, address);
}

}  // namespace

Socket::Socket(Descriptor fd) : fd_(std::move(fd)) { Enable(fd_, IPPROTO_TCP, TCP_NODELAY); }

std::optional<Socket> Socket::TryConnect(int port) {
  Descriptor fd = NewSocket(AF_INET);
  const sockaddr_in address = Loopback(port);
  if (connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return std::nullopt;
  }
  return Socket(std::move(fd));
}

Socket Socket::Connect(int port) {
  std::optional<Socket> socket = TryConnect(port);
  if (!socket) throw std::runtime_error("nothing listens on port " + std::to_string(port));
  return std::move(*socket);
}

std::optional<Socket> Socket::TryListen(int port, const std::string& loopback) {
  Descriptor fd = NewSocket(AF_INET);
  Enable(fd, SOL_SOCKET, SO_REUSEADDR);
  sockaddr_in address = Loopback(port);
  inet_pton(AF_INET, loopback.c_str(), &address.sin_addr);
  if (!Bind(fd, address) || listen(fd.get(), SOMAXCONN) != 0) return std::nullopt;
  return Socket(std::move(fd));
}

std::optional<Socket> Socket::Accept() const {
  const int fd = accept4(fd_.get(), nullptr, nullptr, SOCK_CLOEXEC);
  if (fd < 0) return std::nullopt;
  return Socket(Descriptor(fd, "accept"));
}

bool Socket::Send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = send(fd_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
  return true;
}

std::string Socket::ReceiveSome(std::size_t limit) const {
  std::string bytes(std::min<std::size_t>(limit, 64 << 10), '\0');
  const ssize_t received = recv(fd_.get(), bytes.data(), bytes.size(), 0);
  bytes.resize(received < 0 ? 0 : static_cast<std::size_t>(received));
  return bytes;
}

std::string Socket::Receive(std::size_t count) const {
  std::string bytes;
  while (bytes.size() < count) {
    pollfd readable{.fd = fd_.get(), .events = POLLIN};
    if (poll(&readable, 1, kPatienceSeconds * 1000) == 0) {
      throw std::runtime_error("the peer neither sent nor closed the connection");
    }
    const std::string more = ReceiveSome(count - bytes.size());
    if (more.empty()) break;
    bytes += more;
  }
  return bytes;
}

void Socket::Shutdown() const { shutdown(fd_.get(), SHUT_RDWR); }

bool IsListening(int port) {
  // With SO_REUSEADDR only a listener makes this fail, and the probe is in nobody's way.
  const Descriptor probe = NewSocket(AF_INET);
  Enable(probe, SOL_SOCKET, SO_REUSEADDR);
  return !Bind(probe, Loopback(port));
}

Port::Port() {
  // Below the range from which Linux gives ports to outgoing connections.
  constexpr int kFirst = 20000;
  constexpr int kCount = 12000;
  const int offset = getpid() % kCount * 37;
  for (int i = 0; i < kCount; ++i) {
    number_ = kFirst + (offset + i) % kCount;
    claim_ = NewSocket(AF_UNIX);
    if (Claim(claim_, number_) && Socket::TryListen(number_)) return;
  }
  throw std::runtime_error("no free port");
}

}  // namespace binrelay::harness
