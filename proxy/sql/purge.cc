#include "proxy/sql/purge.h"

#include <fmt/format.h>

#include <array>

#include "base/text.h"
#include "protocol/wire/server_errors.h"
#include "relaystore/retention/plan.h"

namespace binrelay {
namespace {

Status Malformed() {
  return Status::Server(er::kSyntax,
                        "binrelay accepts only these forms of PURGE BINARY LOGS: TO 'file', BEFORE "
                        "'2024-03-01 12:00:00', or BEFORE NOW() - INTERVAL 7 DAY");
}

// As on a server, a day that the month lacks becomes its last.
WallTime MonthsBefore(WallTime time, std::int64_t months) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  auto date = std::chrono::year_month_day(day) - std::chrono::months(months);
  if (!date.ok()) date = date.year() / date.month() / std::chrono::last;
  return std::chrono::sys_days(date) + (time - day);
}

Result<WallTime> ReadIntervalBefore(WallTime time, Tokens& tokens) {
  using Unit = std::pair<std::string_view, std::int64_t>;
  constexpr std::array kSeconds = {Unit{"SECOND", 1}, Unit{"MINUTE", 60}, Unit{"HOUR", 3600},
                                   Unit{"DAY", 86'400}, Unit{"WEEK", 7 * 86'400}};
  constexpr std::array kMonths = {Unit{"MONTH", 1}, Unit{"YEAR", 12}};
  constexpr std::uint64_t kLargestCount = 10'000'000, kLargestCalendarCount = 1'000;
  const auto number = tokens.Accept("INTERVAL") ? ParseUnsigned(tokens.Next().text) : std::nullopt;
  if (!number || *number > kLargestCount) return Malformed();
  const auto count = static_cast<std::int64_t>(*number);
  for (const auto& [unit, seconds] : kSeconds) {
    if (tokens.Accept(unit)) return time - std::chrono::seconds(count * seconds);
  }
  for (const auto& [unit, months] : kMonths) {
    if (*number <= kLargestCalendarCount && tokens.Accept(unit))
      return MonthsBefore(time, count * months);
  }
  return Malformed();
}

// A server reads it in the session's time zone. The relay knows only offsets.
Result<WallTime> ReadLiteralTime(const std::string& text, const SqlContext& context) {
  const std::optional<WallTime> time = ParseTime(text);
  if (!time || ParseUnsigned(text)) return Malformed();
  if (!ParseTime(text + "Z")) return *time;  // It has a zone of its own.
  std::string zone(context.session.SystemVariable("time_zone", *context.profile));
  if (zone == "SYSTEM") zone = context.profile->Get("system_time_zone");
  if (const auto zoned = ParseTime(text + (zone == "UTC" ? "Z" : zone))) return *zoned;
  return Status::Server(er::kNotSupported,
                        fmt::format("binrelay does not know the time zone {}; give the time with "
                                    "its offset, as in '2024-03-01 12:00:00+01:00'",
                                    zone));
}

Result<WallTime> ReadTime(Tokens& tokens, const SqlContext& context) {
  if (tokens.Peek().kind == Token::Kind::kString)
    return ReadLiteralTime(tokens.Next().text, context);
  const bool is_call = tokens.Accept("DATE_SUB (");
  if (!tokens.Accept("NOW ( )") && !tokens.Accept("CURRENT_TIMESTAMP ( )") &&
      !tokens.Accept("CURRENT_TIMESTAMP")) {
    return Malformed();
  }
  if (!is_call && tokens.AtEnd()) return context.now;
  if (!tokens.Accept(is_call ? "," : "-")) return Malformed();
  TRY_ASSIGN(const WallTime time, ReadIntervalBefore(context.now, tokens));
  if (is_call && !tokens.Accept(")")) return Malformed();
  return time;
}

Result<SegmentId> ReadFirstKept(Tokens& tokens, const SqlContext& context) {
  const StoreView& view = *context.view;
  if (!tokens.Accept("BINARY LOGS") && !tokens.Accept("MASTER LOGS")) return Malformed();
  if (tokens.Accept("BEFORE")) {
    TRY_ASSIGN(const WallTime time, ReadTime(tokens, context));
    std::size_t index = 0;
    while (index + 1 < view.size() && ClosingTime(view, index, context.now) < time) ++index;
    return view[index]->id();
  }
  const std::optional<std::string> name = tokens.Accept("TO") ? tokens.AcceptName() : std::nullopt;
  if (!name) return Malformed();
  // The one that SHOW BINARY LOGS lists, if several epochs have the name.
  const StoreView::Segments named = view.Named(*name);
  if (named.empty())
    return Status::Server(er::kUnknownBinlog, "Target log not found in binlog index");
  if (named.back()->epoch() != view[view.FirstLocal()]->epoch() && !named.back()->is_archived) {
    return Status::Server(er::kNotSupported,
                          "This would also purge the binlogs of an older epoch (from before the "
                          "source changed), which SHOW BINARY LOGS does not list. To purge those "
                          "too, use PURGE BINARY LOGS BEFORE with a time");
  }
  return named.back()->id();
}

}  // namespace

Status PurgeBinaryLogs(Tokens& tokens, const SqlContext& context) {
  TRY_ASSIGN(const SegmentId first_kept, ReadFirstKept(tokens, context));
  if (!tokens.AtEnd()) return Malformed();
  const Status purged = context.purge(first_kept);
  if (purged.ok() || purged.code() == Status::Code::kServer) return purged;
  return Status::Server(er::kUnknown, purged.ToString());
}

}  // namespace binrelay
