#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace binrelay {

using Duration = std::chrono::microseconds;
// A reading of the monotonic clock, for deadlines.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
// A calendar time, as binlogs record it.
using WallTime = std::chrono::time_point<std::chrono::system_clock, Duration>;

inline constexpr Instant kNever = Instant::max();

// For code that no simulation drives. The rest asks its Scheduler.
inline WallTime WallClockNow() {
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

inline double Seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

// 2024-03-01T12:00:00.000000Z
std::string FormatTime(WallTime time);

// Reads "2024-03-01", with an optional time after "T" or a space, fraction, and "Z" or offset; or
// seconds since 1970. A time without a zone is UTC.
std::optional<WallTime> ParseTime(std::string_view text);

}  // namespace binrelay
