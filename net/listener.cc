#include "net/listener.h"

#include <fcntl.h>
#include <uv.h>

#include <array>

#include "base/c_handle.h"

namespace binrelay {
namespace {

constexpr int kBacklog = 4096;

uv_tcp_t* NewSocket(Loop& loop) {
  auto* const tcp = new uv_tcp_t;
  uv_tcp_init(loop.uv(), tcp);
  return tcp;
}

void CloseSocket(uv_tcp_t* tcp) {
  uv_close(reinterpret_cast<uv_handle_t*>(tcp),
           [](uv_handle_t* closed) { delete reinterpret_cast<uv_tcp_t*>(closed); });
}

template <auto kGetName>
Address AddressOf(const uv_tcp_t* tcp) {
  sockaddr_in6 storage{};  // The larger of the two kinds; the port is at the same place in both.
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  int size = sizeof storage;
  std::array<char, INET6_ADDRSTRLEN> host{};
  if (kGetName(tcp, address, &size) == 0) uv_ip_name(address, host.data(), host.size());
  return {host.data(), ntohs(storage.sin6_port)};
}

}  // namespace

Result<std::unique_ptr<Listener>> Listener::Open(Loop& loop, const Address& address) {
  auto listener = std::make_unique<Listener>(loop);
  if (const int error = listener->Bind(address)) {
    return Status::Io(uv_strerror(error)).In("cannot listen on " + address.ToString());
  }
  listener->address_ = {address.host, AddressOf<uv_tcp_getsockname>(listener->tcp_.get()).port};
  return listener;
}

Listener::Listener(Loop& loop) : loop_(loop), tcp_(nullptr, CloseSocket) {}

int Listener::Bind(const Address& address) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  uv_getaddrinfo_t lookup;
  if (const int error = uv_getaddrinfo(loop_.uv(), &lookup, nullptr, address.host.c_str(),
                                       std::to_string(address.port).c_str(), &hints)) {
    return error;
  }
  const CHandle<addrinfo, uv_freeaddrinfo> found(lookup.addrinfo);
  int error = UV_EAI_NODATA;
  // A name's first address may be one that this host lacks, such as ::1 without IPv6.
  for (const addrinfo* each = found.get(); each != nullptr; each = each->ai_next) {
    error = ListenOn(*each->ai_addr);
    if (error == 0 || error == UV_EADDRINUSE) break;
  }
  return error;
}

int Listener::ListenOn(const sockaddr& address) {
  tcp_.reset(NewSocket(loop_));
  tcp_->data = this;
  if (const int error = uv_tcp_bind(tcp_.get(), &address, 0)) return error;
  return uv_listen(reinterpret_cast<uv_stream_t*>(tcp_.get()), kBacklog,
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
  if (copy >= 0) on_accept_(copy, AddressOf<uv_tcp_getpeername>(client.get()));
}

}  // namespace binrelay
