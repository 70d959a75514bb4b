#include "apply/stream/when.h"

#include <fmt/core.h>

#include "base/text.h"

namespace binrelay {

// A time and a GTID can both look like FILE:POS, so that is tried last.
Result<When> When::Parse(std::string_view text) {
  text = Trim(text);
  if (const std::optional<WallTime> time = ParseTime(text)) return When(*time);
  if (const std::optional<Gtid> gtid = Gtid::Parse(text)) return When(*gtid);
  const std::optional<Position> position = Position::Parse(text);
  if (position && NextBinlogName(position->file)) return When(*position);
  return Status::Invalid(fmt::format(
      "'{}' is not a time such as 2024-03-01T12:00:00Z, a position such as binlog.000007:4, or "
      "one GTID",
      text));
}

std::string When::ToString() const {
  if (const auto* time = std::get_if<WallTime>(&point_)) return FormatTime(*time);
  if (const auto* gtid = std::get_if<Gtid>(&point_)) return gtid->ToString();
  return std::get<Position>(point_).ToString();
}

bool When::IsReachedAt(const Bookmark& mark) const {
  if (const auto* gtid = std::get_if<Gtid>(&point_)) return mark.gtids.Contains(*gtid);
  const auto* position = std::get_if<Position>(&point_);
  return position != nullptr && ComparePositions(mark.position, *position) >= 0;
}

bool When::IsReachedBy(const SourceTransaction& transaction, const Bookmark& mark) const {
  if (const auto* time = std::get_if<WallTime>(&point_)) {
    // MariaDB and MySQL 5.7 log whole seconds, and the transaction may be from late in that one.
    const WallTime second = std::chrono::floor<std::chrono::seconds>(*time);
    return transaction.time >= *time || transaction.time == second;
  }
  return IsReachedAt(mark) || Names(transaction);
}

bool When::Names(const SourceTransaction& transaction) const {
  if (const auto* gtid = std::get_if<Gtid>(&point_)) return transaction.gtid == *gtid;
  const auto* position = std::get_if<Position>(&point_);
  return position != nullptr && position->file == transaction.start.file &&
         (position->offset == transaction.start.offset ||
          (position->offset > transaction.start.offset && position->offset < transaction.end));
}

}  // namespace binrelay
