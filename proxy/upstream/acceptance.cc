#include "proxy/upstream/acceptance.h"

#include <fmt/core.h>

#include "relaystore/format/record.h"

namespace binrelay {
namespace {

constexpr std::string_view kFileName = "acceptance";

}  // namespace

Result<std::optional<Acceptance>> Acceptance::Load(const StoreFolder& folder) {
  const std::string path = folder.PathOf(kFileName);
  const Result<std::string> payload = LoadRecord(folder.fs(), path, RecordKind::kAcceptance);
  if (payload.status().code() == Status::Code::kNotFound) return std::nullopt;
  TRY(payload.status());
  ByteReader in(*payload);
  const Place end{SegmentId{in.U64()}, FilePos{in.U64()}};
  Result<StartPoint> start = StartPoint::Parse(in.Rest());
  if (!in.ok() || !start.ok()) return Status::Corrupt("the file is malformed").In(path);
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

Result<std::string> AcceptHistoryAt(const StoreView& view, const StoreFolder& folder,
                                    const StartPoint& start) {
  if (view.empty()) return Status::NotFound(folder.path() + " holds no binlogs yet");
  TRY((Acceptance{view.EndPlace(), start}).Save(folder));
  return fmt::format(
      "If the source cannot continue from {}, the relay keeps what it has, records a gap, and "
      "starts epoch {} at {}.",
      view.End().position.ToString(), view.live->epoch().number + 1, start.ToString());
}

}  // namespace binrelay
