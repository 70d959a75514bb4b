#pragma once

#include "base/descriptor.h"
#include "base/status.h"
#include "net/address.h"

namespace binrelay {

// A TCP socket that listens, and never blocks. It belongs to no loop.
class ListeningSocket {
 public:
  // Listens on the first of the host's addresses that this machine has. Blocks to look the host up.
  static Result<ListeningSocket> Open(const Address& address);

  int descriptor() const { return descriptor_.get(); }
  // The real one, also if 0 was asked for.
  std::uint16_t Port() const;
  // The caller owns the descriptor from then on.
  int Release() { return descriptor_.Release(); }

 private:
  explicit ListeningSocket(int descriptor) : descriptor_(descriptor) {}

  Descriptor descriptor_;
};

}  // namespace binrelay
