#pragma once

#include <unistd.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace binrelay {

// Writes to standard error. On a terminal it is one line that is drawn again, and elsewhere a line
// for each tenth.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  bool is_on_terminal() const { return is_on_terminal_; }
  // `amount` follows the bar, such as "1.5 of 3.0 MB".
  void Show(std::uint64_t done, std::uint64_t total, std::string_view amount);
  // Takes the bar off a terminal, so that other output starts on a clean line.
  void Erase();

 private:
  bool is_on_terminal_ = isatty(STDERR_FILENO) == 1;
  std::optional<std::uint64_t> shown_tenths_;
};

}  // namespace binrelay
