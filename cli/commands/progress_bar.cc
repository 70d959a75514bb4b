#include "cli/commands/progress_bar.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>

namespace binrelay {

ProgressBar::~ProgressBar() {
  if (is_on_terminal_ && shown_tenths_) std::fputs("\n", stderr);
}

void ProgressBar::Show(std::uint64_t done, std::uint64_t total, std::string_view amount) {
  constexpr std::uint64_t kWidth = 40;
  const std::uint64_t percent = total == 0 ? 100 : std::min(done, total) * 100 / total;
  if (std::exchange(shown_tenths_, percent / 10) == percent / 10 && !is_on_terminal_) return;
  const std::string line = fmt::format(
      "[{:<{}}] {:3}%  {}", std::string(percent * kWidth / 100, '#'), kWidth, percent, amount);
  std::fputs((is_on_terminal_ ? "\r" + line + "\x1b[K" : line + "\n").c_str(), stderr);
}

void ProgressBar::Erase() {
  if (is_on_terminal_ && std::exchange(shown_tenths_, std::nullopt)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace binrelay
