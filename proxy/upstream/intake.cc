#include "proxy/upstream/intake.h"

#include <fmt/core.h>

#include "base/text.h"
#include "protocol/binlog/control_events.h"
#include "protocol/binlog/gtid_filter.h"
#include "protocol/binlog/gtid_line.h"
#include "protocol/wire/server_errors.h"
#include "proxy/reasons.h"

namespace binrelay {
namespace {

using Kind = DumpStream::Item::Kind;

constexpr std::string_view kLikelyCauses =
    "its binlogs were reset, it was restored from a backup, or it lost its last transactions";

bool BelongsInHead(EventType type) {
  return type == EventType::kFormatDescription || type == EventType::kStartEncryption ||
         IsPreviousGtids(type);
}

}  // namespace

bool IsGtidModeRefusal(const Status& error) {
  return error.server_errno() == er::kFatalReadingBinlog &&
         Contains(error.message(), "when @@GLOBAL.GTID_MODE");
}

Intake::Intake(const Plan& plan, Tail& tail, GtidSet held)
    : plan_(plan), tail_(tail), held_(std::move(held)) {}

Status Intake::OnItem(const DumpStream::Item& item, const Position& position) {
  switch (item.kind) {
    case Kind::kEvent:
      return OnEvent(item.event, position.offset);
    case Kind::kFile:
      return OnFile(position);
    case Kind::kFormat:
      return state_ == State::kOverlap ? CheckFormat(item.event)
                                       : Status::Protocol("a second Format_description");
    case Kind::kHeartbeat:
      return state_ == State::kOverlap ? EndsEarly() : Status::Ok();
    case Kind::kEnd:
      return Status::Io("the source ended the dump");
    case Kind::kNothing:
      break;
  }
  return Status::Ok();
}

Status Intake::OnFile(const Position& position) {
  if (state_ == State::kOverlap) return EndsEarly();
  if (state_ == State::kHead && !head_.empty()) TRY(BeginFile());
  const bool is_expected =
      state_ == State::kStarting
          ? position == plan_.from || (plan_.from.file.empty() && position.offset == kFirstEventPos)
          : position.offset == kFirstEventPos &&
                !(ComparePositions(position, {proven_ ? tail_.live().name : file_}) <= 0);
  if (!is_expected) return Status::Protocol("the dump jumps to " + position.ToString());
  state_ = state_ == State::kStarting && plan_.overlap ? State::kOverlap : State::kHead;
  file_ = position.file;
  return Status::Ok();
}

Status Intake::OnEvent(const Event& event, FilePos end) {
  if (state_ == State::kOverlap) return CompareOverlap(event, end);
  if (state_ == State::kHead) {
    if (BelongsInHead(event.type())) return CollectHead(event);
    TRY(BeginFile());
  }
  BINRELAY_ASSERT(proven_);  // One history: nothing is appended without proof.
  const Status appended = tail_.Append(event);
  if (appended.ok()) return appended;
  return appended.In(fmt::format("at {}:{}", file_, end.value - event.size()));
}

Status Intake::CheckFormat(const Event& event) const {
  if (SameFormatDescription(event.bytes(), tail_.live().format_description())) return Status::Ok();
  return Status(
      kSourceDiverged,
      fmt::format(
          "the server's {} is not the same file as the stored one of that name. Probably {}", file_,
          kLikelyCauses));
}

Status Intake::CompareOverlap(const Event& event, FilePos end) {
  if (event.type() == EventType::kFormatDescription) TRY(CheckFormat(event));
  const Chunk& overlap = *plan_.overlap;
  if (end <= overlap.start) return Status::Ok();
  const FilePos start{end.value - event.size()};
  if (start < overlap.start || !overlap.From(start).events.starts_with(event.bytes())) {
    return Status(
        kSourceDiverged,
        fmt::format("the server's {} differs from the stored one at position {}. Probably {}",
                    file_, start.value, kLikelyCauses));
  }
  if (end == overlap.end()) {
    state_ = State::kAppending;
    proven_ = true;
  }
  return Status::Ok();
}

Status Intake::CollectHead(const Event& event) {
  constexpr std::size_t kHeadLimit = std::size_t{64} << 20;
  if (head_.size() > kHeadLimit)
    return Status::Protocol("the header events of " + file_ + " are too large");
  head_ += event.bytes();
  return IsPreviousGtids(event.type()) ? BeginFile() : Status::Ok();
}

Status Intake::BeginFile() {
  if (!proven_) TRY(CheckFirstHead());
  TRY(tail_.BeginFile(plan_.epoch, file_, std::exchange(head_, {})).In("in " + file_));
  state_ = State::kAppending;
  proven_ = true;
  return Status::Ok();
}

Status Intake::CheckFirstHead() const {
  if (plan_.follows_purged) {
    TRY_ASSIGN(const FileOpening opening, FileOpening::Parse(head_));
    return CheckJoint(*plan_.follows_purged, opening)
        .In(fmt::format("the server's {} does not follow the stored {}", file_, tail_.live().name));
  }
  SegmentHeader header{.head = head_};
  TRY(header.ParseHead());
  const bool must_continue = plan_.follows_crash || plan_.epoch.start == Epoch::Start::kFailover;
  if (must_continue &&
      !GtidFilter(plan_.epoch.origin.flavor, held_).Covers(header.previous_gtids)) {
    return Status(kSourceLacksBinlog,
                  fmt::format("the server's {} follows transactions that are not stored: '{}'",
                              file_, OnOneLine(header.previous_gtids.Minus(held_))));
  }
  if (!plan_.follows_crash) return Status::Ok();
  TRY_ASSIGN(const auto format, ParseFormatDescription(Event(header.format_description(), true)));
  if (format.created != 0) return Status::Ok();
  return Status(kSourceDiverged,
                fmt::format("the server's {} ends as if the server had crashed, but the next file, "
                            "{}, does not begin with a server start",
                            tail_.live().name, file_));
}

Status Intake::EndsEarly() const {
  return Status(kSourceDiverged, fmt::format("the server's {} ends before position {}, which the "
                                             "relay has already stored. Probably {}",
                                             file_, plan_.overlap->end().value, kLikelyCauses));
}

Status Intake::Explain(const Status& error) const {
  if (IsGtidModeRefusal(error)) {
    return error.In(
        "the source's gtid_mode changed while the relay was behind. It needs a permissive "
        "gtid_mode "
        "(OFF_PERMISSIVE or ON_PERMISSIVE) until the relay has caught up; or give up the backlog "
        "with binrelay accept-history --start earliest. The source says");
  }
  const bool is_refusal = error.server_errno() == er::kFatalReadingBinlog &&
                          !Contains(error.message(), "same server_uuid/server_id");
  // Asked for an offset inside an event, a server may send the bytes there as if they were one.
  const bool is_garbage = state_ == State::kOverlap && error.code() == Status::Code::kProtocol;
  if (proven_ || !plan_.overlap || !(is_refusal || is_garbage)) return error;
  const bool is_gone = Contains(error.message(), "Could not find first log");
  return Status(is_gone ? kSourceLacksBinlog : kSourceDiverged,
                fmt::format("the server cannot send {}, where the stored binlogs end. Probably "
                            "{}{}. The error was: {}",
                            plan_.from.ToString(), is_gone ? "the file was purged, or " : "",
                            kLikelyCauses, error.ToString()));
}

}  // namespace binrelay
