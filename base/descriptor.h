#pragma once

#include <poll.h>

#include <chrono>
#include <utility>

namespace binrelay {

// Owns a file descriptor, unless the number is negative.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.Release()) {}
  ~Descriptor();

  int get() const { return number_; }
  // The caller owns it from then on.
  int Release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

// Whether it is ready by the deadline. It looks once even if that has passed.
bool AwaitDescriptor(pollfd wanted, std::chrono::steady_clock::time_point deadline);

}  // namespace binrelay
