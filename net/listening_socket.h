#pragma once

#include <utility>

#include "base/status.h"
#include "net/address.h"

namespace binrelay {

// A TCP socket that listens, and never blocks. It belongs to no loop.
class ListeningSocket {
 public:
  // Listens on the first of the host's addresses that this machine has. Blocks to look the host up.
  static Result<ListeningSocket> Open(const Address& address);

  ListeningSocket(ListeningSocket&& other) noexcept : descriptor_(other.Release()) {}
  ~ListeningSocket();

  int descriptor() const { return descriptor_; }
  // The real one, also if 0 was asked for.
  std::uint16_t Port() const;
  // The caller owns the descriptor from then on.
  int Release() { return std::exchange(descriptor_, -1); }

 private:
  explicit ListeningSocket(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

}  // namespace binrelay
