// Blocking TCP on 127.0.0.1.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "tests/harness/os/descriptor.h"

namespace binrelay::harness {

// One thread may send while another receives, and any thread may call Shutdown().
class Socket {
 public:
  // Empty if nothing listens on `port`.
  static std::optional<Socket> TryConnect(int port);
  static Socket Connect(int port);
  // Empty if `port` is taken.
  static std::optional<Socket> TryListen(int port, const std::string& loopback = "127.0.0.1");

  // Empty once the socket has been shut down.
  std::optional<Socket> Accept() const;

  // False if the connection has ended.
  bool Send(std::string_view bytes) const;

  // Waits without a deadline for at most `limit` bytes. Empty once the connection has ended.
  std::string ReceiveSome(std::size_t limit) const;
  // Returns `count` bytes, or fewer if the connection ends first. Throws if the peer stays silent.
  std::string Receive(std::size_t count) const;
  std::string ReceiveUntilClosed() const { return Receive(std::string::npos); }

  // Ends both directions and wakes every thread that is blocked on this socket.
  void Shutdown() const;

 private:
  explicit Socket(Descriptor fd);

  Descriptor fd_;
};

// Whether something listens on `port`, found out without connecting to it.
bool IsListening(int port);

// A free port, which no other test process takes for as long as this object lives. A server can
// therefore stop and come back on it.
class Port {
 public:
  Port();

  int number() const { return number_; }
  std::string address() const { return "127.0.0.1:" + std::to_string(number_); }

 private:
  int number_ = 0;
  Descriptor claim_;
};

}  // namespace binrelay::harness
