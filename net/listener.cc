#include "net/listener.h"

#include <fcntl.h>
#include <uv.h>

#include <array>

#include "base/c_handle.h"

namespace binrelay {
namespace {

uv_tcp_t* NewSocket(Loop& loop) {
  auto* const tcp = new uv_tcp_t;
  uv_tcp_init(loop.uv(), tcp);
  return tcp;
}

void CloseSocket(uv_tcp_t* tcp) {
  uv_close(reinterpret_cast<uv_handle_t*>(tcp),
           [](uv_handle_t* closed) { delete reinterpret_cast<uv_tcp_t*>(closed); });
}

Address PeerOf(const uv_tcp_t* tcp) {
  sockaddr_in6 storage{};  // The larger of the two kinds; the port is at the same place in both.
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  int size = sizeof storage;
  std::array<char, INET6_ADDRSTRLEN> host{};
  if (uv_tcp_getpeername(tcp, address, &size) == 0) uv_ip_name(address, host.data(), host.size());
  return {host.data(), ntohs(storage.sin6_port)};
}

}  // namespace

Result<std::unique_ptr<Listener>> Listener::Open(Loop& loop, const Address& address) {
  Result<ListeningSocket> socket = ListeningSocket::Open(address);
  if (!socket.ok()) return Status::Io("cannot listen on " + std::string(socket.status().message()));
  auto listener = std::make_unique<Listener>(loop);
  listener->address_ = {address.host, socket->Port()};
  if (const int error = listener->Adopt(*socket))
    return Status::Io(uv_strerror(error)).In("cannot listen on " + address.ToString());
  return listener;
}

Listener::Listener(Loop& loop) : loop_(loop), tcp_(NewSocket(loop), CloseSocket) {
  tcp_->data = this;
}

int Listener::Adopt(ListeningSocket& socket) {
  if (const int error = uv_tcp_open(tcp_.get(), socket.descriptor())) return error;
  socket.Release();
  return uv_listen(reinterpret_cast<uv_stream_t*>(tcp_.get()), SOMAXCONN,
                   [](uv_stream_t* tcp, int error) {
                     if (error == 0) static_cast<Listener*>(tcp->data)->Accept();
                   });
}

// A libuv handle cannot change loops, so the socket is duplicated out of a temporary one.
void Listener::Accept() {
  const CHandle<uv_tcp_t, CloseSocket> client(NewSocket(loop_));
  int socket = -1;
  if (uv_accept(reinterpret_cast<uv_stream_t*>(tcp_.get()),
                reinterpret_cast<uv_stream_t*>(client.get())) != 0 ||
      uv_fileno(reinterpret_cast<uv_handle_t*>(client.get()), &socket) != 0) {
    return;
  }
  const int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);
  if (copy >= 0) on_accept_(copy, PeerOf(client.get()));
}

}  // namespace binrelay
