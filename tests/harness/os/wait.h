#pragma once

#include <functional>
#include <string>

namespace binrelay::harness {

// How long any one step may take. It only turns a hang into a failure, so it is far longer than a
// sanitized build needs on a busy machine.
inline constexpr int kPatienceSeconds = 120;

// Polls `done` until it is true. Throws, naming `what`, when patience runs out. `done` may itself
// throw to give up early.
void WaitUntil(const std::string& what, const std::function<bool()>& done);

}  // namespace binrelay::harness
