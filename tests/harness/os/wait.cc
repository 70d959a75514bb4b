#include "tests/harness/os/wait.h"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <thread>

namespace binrelay::harness {

void WaitUntil(const std::string& what, const std::function<bool()>& done) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kLongestPause(50);
  const auto deadline = Clock::now() + std::chrono::seconds(kPatienceSeconds);
  for (std::chrono::milliseconds pause(1); !done(); pause = std::min(2 * pause, kLongestPause)) {
    if (Clock::now() > deadline) throw std::runtime_error("gave up waiting until " + what);
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace binrelay::harness
