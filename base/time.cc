#include "base/time.h"

#include <fmt/core.h>

#include "base/text.h"

namespace binrelay {
namespace {

namespace chrono = std::chrono;

class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool finished() const { return ok_ && rest_.empty(); }

  bool Accept(std::string_view any_of) {
    if (rest_.empty() || any_of.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // Exactly `digits` digits, worth at most `limit`, after `separator` if one is given.
  unsigned Number(std::size_t digits, unsigned limit, std::string_view separator = "") {
    if (!separator.empty() && !Accept(separator)) ok_ = false;
    const auto value = ParseUnsigned(rest_.substr(0, digits));
    if (rest_.size() < digits || !value || *value > limit) {
      ok_ = false;
      return 0;
    }
    rest_.remove_prefix(digits);
    return static_cast<unsigned>(*value);
  }

  Duration Fraction() {
    Duration fraction{0};
    if (!Accept(".")) return fraction;
    for (int scale = 100'000; !rest_.empty() && IsDigit(rest_.front()); scale /= 10) {
      fraction += Duration(static_cast<int>(Number(1, 9)) * scale);
    }
    return fraction;
  }

  Duration TimeOfDay() {
    Duration time = chrono::hours(Number(2, 23));
    time += chrono::minutes(Number(2, 59, ":"));
    if (!Accept(":")) return time;
    time += chrono::seconds(Number(2, 59));
    return time + Fraction();
  }

  Duration ZoneOffset() {
    Accept(" ");
    const bool west = Accept("-");
    if (!west && !Accept("+")) {
      Accept("Zz");
      return Duration(0);
    }
    Duration offset = chrono::hours(Number(2, 23));
    if (Accept(":") || !rest_.empty()) offset += chrono::minutes(Number(2, 59));
    return west ? -offset : offset;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

std::optional<WallTime> ParseUnixTime(std::string_view text) {
  constexpr std::uint64_t kYear9999 = 253'402'300'799;
  const std::string_view whole = text.substr(0, text.find('.'));
  const auto seconds = ParseUnsigned(whole);
  TimeScanner scanner(text.substr(whole.size()));
  const Duration fraction = scanner.Fraction();
  if (!seconds || *seconds > kYear9999 || !scanner.finished()) return std::nullopt;
  return WallTime(chrono::seconds(*seconds) + fraction);
}

}  // namespace

std::string FormatTime(WallTime time) {
  const auto midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss<Duration> clock(time - midnight);
  // fmt is slow at padded numbers, and `tail` prints a time for each transaction.
  std::string text = "0000-00-00T00:00:00.000000Z";
  const auto put = [&text](std::size_t end, std::int64_t number) {
    for (; number > 0; number /= 10) text[--end] = static_cast<char>('0' + number % 10);
  };
  put(7, static_cast<unsigned>(date.month()));
  put(10, static_cast<unsigned>(date.day()));
  put(13, clock.hours().count());
  put(16, clock.minutes().count());
  put(19, clock.seconds().count());
  put(26, clock.subseconds().count());
  const int year = static_cast<int>(date.year());
  text.replace(0, 4, year >= 1000 ? std::to_string(year) : fmt::format("{:04}", year));
  return text;
}

std::optional<WallTime> ParseTime(std::string_view text) {
  text = Trim(text);
  if (const auto time = ParseUnixTime(text)) return time;
  TimeScanner scanner(text);
  const chrono::year year(static_cast<int>(scanner.Number(4, 9999)));
  const chrono::month month(scanner.Number(2, 12, "-"));
  const chrono::year_month_day date(year, month, chrono::day(scanner.Number(2, 31, "-")));
  if (!date.ok()) return std::nullopt;
  WallTime time = chrono::sys_days(date);
  if (scanner.Accept("Tt ")) time += scanner.TimeOfDay();
  time -= scanner.ZoneOffset();
  if (!scanner.finished()) return std::nullopt;
  return time;
}

}  // namespace binrelay
