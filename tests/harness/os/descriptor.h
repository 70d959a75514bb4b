#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace binrelay::harness {

[[noreturn]] inline void ThrowErrno(const std::string& action) {
  throw std::system_error(errno, std::generic_category(), action);
}

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  // Takes the result of the system call `action`, and throws if that failed.
  Descriptor(int fd, const char* action) : fd_(fd) {
    if (fd < 0) ThrowErrno(action);
  }
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) close(fd_);
  }

  int get() const { return fd_; }

 private:
  int fd_ = -1;
};

}  // namespace binrelay::harness
