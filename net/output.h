#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace binrelay {

// Bytes to send with one vectored write. Small pieces are copied together, which costs less than a
// vector entry each; large ones stay where they are, in memory that many connections share.
class Output {
 public:
  std::size_t size() const { return used_ + shared_bytes_; }
  bool empty() const { return size() == 0; }

  // Appends `count` bytes, for the caller to fill.
  char* Extend(std::size_t count) {
    if (used_ + count > capacity_) Grow(used_ + count);
    used_ += count;
    return copied_.get() + used_ - count;
  }
  // Takes back the end of what Extend() gave.
  void Retract(std::size_t count) { used_ -= count; }
  void Copy(Bytes bytes) { bytes.copy(Extend(bytes.size()), bytes.size()); }
  void Share(Bytes bytes, std::shared_ptr<const char[]> owner);
  // Appends `bytes` without copying them, unless they are few.
  void Take(std::string bytes);

  // Everything, in order.
  std::vector<Bytes> Slices() const;
  // Frees the buffer too: an idle connection then holds none, and busy ones get a warm one in turn.
  void Clear() { *this = Output(); }

 private:
  struct Shared {
    std::size_t copied_before;
    Bytes bytes;
    std::shared_ptr<const char[]> owner;
  };

  void Grow(std::size_t needed);

  std::unique_ptr<char[]> copied_;
  std::size_t capacity_ = 0;
  std::size_t used_ = 0;
  std::vector<Shared> shared_;
  std::size_t shared_bytes_ = 0;
};

}  // namespace binrelay
