#pragma once

#include <cstdint>

#include "base/status.h"
#include "base/time.h"
#include "net/address.h"

namespace binrelay {

// The HTTP port's listening socket. Unlike Listener it belongs to no loop, so its owner decides
// when to take the next connection.
class HttpListener {
 public:
  HttpListener() = default;
  HttpListener(const HttpListener&) = delete;
  HttpListener& operator=(const HttpListener&) = delete;
  ~HttpListener();

  // Listens on the first of the host's addresses that is free. The kernel gives up on a reply that
  // a client has not taken for `send_timeout`, also after we have closed the connection.
  Status Open(const Address& address, Duration send_timeout);

  int socket() const { return socket_; }
  std::uint16_t Port() const;

 private:
  int socket_ = -1;
};

}  // namespace binrelay
