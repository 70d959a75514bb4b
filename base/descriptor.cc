#include "base/descriptor.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

namespace binrelay {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

bool AwaitDescriptor(pollfd wanted, std::chrono::steady_clock::time_point deadline) {
  while (true) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    const int ready = poll(&wanted, 1, static_cast<int>(std::max<std::int64_t>(left.count(), 0)));
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

}  // namespace binrelay
