#pragma once

// Values as people write them. Every error is Code::kInvalid, and shows what a right one looks
// like.

#include <string>
#include <string_view>

#include "base/log.h"
#include "base/status.h"
#include "base/time.h"
#include "protocol/binlog/gtid.h"

namespace binrelay {

inline constexpr std::uint16_t kMySqlPort = 3306;

// From 1 to `highest`.
Result<std::uint64_t> ParseCount(std::string_view text, std::uint64_t highest);
// "4096", "10GB", "1.5 GiB". A bare K, M, G or T counts in 1024s, as it does for MySQL.
Result<std::uint64_t> ParseSize(std::string_view text);
// "500ms", "10s", "7d". A bare number is seconds. Never zero.
Result<Duration> ParseDuration(std::string_view text);
Result<bool> ParseSwitch(std::string_view text);
Result<Log::Level> ParseLogLevel(std::string_view text);
Result<Uuid> ParseUuid(std::string_view text);

// These check the text and return it.
Result<std::string> ParsePath(std::string_view text);
Result<std::string> ParseSourceName(std::string_view text);
Result<std::string> ParsePasswordHash(std::string_view text);

}  // namespace binrelay
