#include "protocol/binlog/start_point.h"

#include <fmt/core.h>

#include "base/text.h"

namespace binrelay {

Result<StartPoint> StartPoint::Parse(std::string_view text) {
  text = Trim(text);
  if (EqualsIgnoreCase(text, "earliest")) return StartPoint{Kind::kEarliest};
  if (EqualsIgnoreCase(text, "latest")) return StartPoint{Kind::kLatest};
  if (const auto position = Position::Parse(text)) return StartPoint{Kind::kPosition, *position};
  Result<GtidSet> gtids = GtidSet::Parse(text);
  if (gtids.ok()) return StartPoint{.kind = Kind::kGtids, .gtids = *std::move(gtids)};
  return Status::Invalid(fmt::format("'{}' is not earliest, latest, FILE:POS or a GTID set", text));
}

std::string StartPoint::ToString() const {
  if (kind == Kind::kPosition) return position.ToString();
  if (kind == Kind::kGtids) return gtids.ToString();
  return kind == Kind::kEarliest ? "earliest" : "latest";
}

}  // namespace binrelay
