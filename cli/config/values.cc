#include "cli/config/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "base/text.h"
#include "protocol/login/password.h"

namespace binrelay {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

constexpr double kKi = 1024;
constexpr auto kSizeUnits = std::to_array<Unit>({
    // clang-format off
    {"", 1},     {"b", 1},
    {"kb", 1e3},  {"k", kKi},                   {"kib", kKi},
    {"mb", 1e6},  {"m", kKi * kKi},             {"mib", kKi * kKi},
    {"gb", 1e9},  {"g", kKi * kKi * kKi},       {"gib", kKi * kKi * kKi},
    {"tb", 1e12}, {"t", kKi * kKi * kKi * kKi}, {"tib", kKi * kKi * kKi * kKi},
    // clang-format on
});
constexpr auto kMicrosecondUnits = std::to_array<Unit>({
    // clang-format off
    {"ms", 1e3},     {"", 1e6},
    {"s", 1e6},      {"sec", 1e6},       {"second", 1e6},     {"seconds", 1e6},
    {"m", 60e6},     {"min", 60e6},      {"minute", 60e6},    {"minutes", 60e6},
    {"h", 3600e6},   {"hour", 3600e6},   {"hours", 3600e6},
    {"d", 86400e6},  {"day", 86400e6},   {"days", 86400e6},
    {"w", 604800e6}, {"week", 604800e6}, {"weeks", 604800e6},
    // clang-format on
});

Status IsNot(std::string_view text, std::string_view what) {
  return Status::Invalid(fmt::format("'{}' is not {}", text, what));
}

std::optional<std::uint64_t> ParseQuantity(std::string_view text, std::span<const Unit> units) {
  constexpr double kLargest = 1e18;
  text = Trim(text);
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number, std::chars_format::fixed);
  const auto unit = std::ranges::find(units, ToLower(Trim({rest, end})), &Unit::name);
  if (error != std::errc() || unit == units.end()) return std::nullopt;
  const double quantity = std::round(number * unit->factor);
  if (quantity >= 0 && quantity <= kLargest) return static_cast<std::uint64_t>(quantity);
  return std::nullopt;
}

}  // namespace

Result<std::uint64_t> ParseCount(std::string_view text, std::uint64_t highest) {
  const std::uint64_t count = ParseUnsigned(Trim(text)).value_or(0);
  if (count >= 1 && count <= highest) return count;
  return IsNot(text, fmt::format("a number from 1 to {}", highest));
}

Result<std::uint64_t> ParseSize(std::string_view text) {
  if (const auto bytes = ParseQuantity(text, kSizeUnits)) return *bytes;
  return IsNot(text, "a size such as 64MiB or 10 GB");
}

Result<Duration> ParseDuration(std::string_view text) {
  if (Trim(text).ends_with('M'))
    return Status::Invalid(fmt::format(
        "'{}' is ambiguous, since M could mean minutes or months; write min or days", text));
  const std::uint64_t microseconds = ParseQuantity(text, kMicrosecondUnits).value_or(0);
  if (microseconds > 0) return Duration(microseconds);
  return IsNot(text, "a duration such as 500ms, 10s or 7d");
}

Result<bool> ParseSwitch(std::string_view text) {
  const std::string word = ToLower(Trim(text));
  if (word == "true" || word == "on" || word == "1") return true;
  if (word == "false" || word == "off" || word == "0") return false;
  return IsNot(text, "true or false");
}

Result<Log::Level> ParseLogLevel(std::string_view text) {
  constexpr auto kNames = std::to_array<std::string_view>({"debug", "info", "warning", "error"});
  const auto found = std::ranges::find(kNames, ToLower(Trim(text)));
  if (found == kNames.end()) return IsNot(text, "debug, info, warning or error");
  return static_cast<Log::Level>(found - kNames.begin());
}

Result<Uuid> ParseUuid(std::string_view text) {
  if (const auto uuid = Uuid::Parse(Trim(text))) return *uuid;
  return IsNot(text, "a UUID such as 3e11fa47-71ca-11e1-9e33-c80aa9429562");
}

Result<std::string> ParsePath(std::string_view text) {
  if (text.empty() || text.find('\0') != std::string_view::npos) return IsNot(text, "a path");
  return std::string(text);
}

// It names a folder, which must not collide with the data folder's own files.
Result<std::string> ParseSourceName(std::string_view text) {
  const auto is_allowed = [](char c) { return IsLetter(c) || IsDigit(c) || c == '_' || c == '-'; };
  if (!text.empty() && text.size() <= 64 && std::ranges::all_of(text, is_allowed)) {
    return std::string(text);
  }
  return IsNot(text, "a name of 1 to 64 letters, digits, hyphens and underscores");
}

Result<std::string> ParsePasswordHash(std::string_view text) {
  TRY(Verifier::FromHash(text));
  return std::string(text);
}

}  // namespace binrelay
