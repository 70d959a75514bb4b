#pragma once

#include <functional>
#include <memory>

#include "net/address.h"
#include "net/listening_socket.h"
#include "net/loop.h"

struct uv_tcp_s;

namespace binrelay {

// Accepts TCP connections, as sockets that any loop can adopt.
class Listener {
 public:
  // Owns `socket` from then on.
  using OnAccept = std::function<void(int socket, Address peer)>;

  // Blocks to look the host up, so call it before the loop runs.
  static Result<std::unique_ptr<Listener>> Open(Loop& loop, const Address& address);

  explicit Listener(Loop& loop);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  // The port is the real one, also if 0 was asked for.
  const Address& address() const { return address_; }
  // Must be called before the loop runs.
  void OnConnection(OnAccept on_accept) { on_accept_ = std::move(on_accept); }

 private:
  int Adopt(ListeningSocket& socket);
  void Accept();

  Loop& loop_;
  std::unique_ptr<uv_tcp_s, void (*)(uv_tcp_s*)> tcp_;
  Address address_;
  OnAccept on_accept_;
};

}  // namespace binrelay
