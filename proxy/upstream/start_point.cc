#include "proxy/upstream/start_point.h"

#include <fmt/core.h>

#include "base/text.h"
#include "relaystore/format/record.h"

namespace binrelay {
namespace {

constexpr std::string_view kFileName = "acceptance";

}  // namespace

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

Result<std::optional<Acceptance>> Acceptance::Load(const StoreFolder& folder) {
  const std::string path = folder.PathOf(kFileName);
  const Result<std::string> payload = LoadRecord(folder.fs(), path, RecordKind::kAcceptance);
  if (payload.status().code() == Status::Code::kNotFound) return std::nullopt;
  TRY(payload);
  ByteReader in(*payload);
  const Place end{SegmentId{in.U64()}, FilePos{in.U64()}};
  Result<StartPoint> start = StartPoint::Parse(in.Rest());
  if (!in.ok() || !start.ok()) return Status::Corrupt("it is malformed").In(path);
  return Acceptance{end, *std::move(start)};
}

Status Acceptance::Save(const StoreFolder& folder) const {
  std::string payload;
  ByteWriter(payload)
      .U64(stored_end.segment.value)
      .U64(stored_end.offset.value)
      .Raw(start.ToString());
  return SaveRecord(folder.fs(), folder.PathOf(kFileName), RecordKind::kAcceptance, payload);
}

Status Acceptance::Remove(const StoreFolder& folder) {
  return folder.fs().Remove(folder.PathOf(kFileName));
}

}  // namespace binrelay
