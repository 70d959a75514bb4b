#include "proxy/dump/event_writer.h"

#include <fmt/core.h>

#include "proxy/dump/empty_transaction.h"
#include "proxy/dump/replay_gate.h"
#include "relaystore/read/gtid_start.h"

namespace binrelay {

EventWriter::EventWriter(Channel& channel, const DumpParameters& params, std::uint32_t server_id,
                         std::optional<GtidFilter> filter, ReplayGate* replay)
    : channel_(channel),
      params_(params),
      filter_(std::move(filter)),
      artificial_{server_id, params.wants_checksum.value_or(false)},
      replay_(replay != nullptr && replay->history().skips_any() ? replay : nullptr) {}

Status EventWriter::BeginFile(const Segment& segment, const DumpStart& start) {
  file_ = segment.header;
  position_ = {segment.name(), start.jumped_over ? kFirstEventPos : start.place.offset};
  rotated_to_.reset();
  highest_skippable_ = UINT64_MAX;
  skipped_transaction_.Reset();
  emptied_transaction_.Reset();
  has_unreported_skip_ = false;
  // The Rotate still has the checksum setting of the file before.
  channel_.WriteEvent(artificial_.Rotate(position_));
  if (file_->checksummed && !params_.wants_checksum) {
    return params_.MySqlRefusal(
        "Replica can not handle replication events with the checksum that source is configured to "
        "log");
  }
  artificial_.checksummed = file_->checksummed;
  if (start.jumped_over) {
    TRY(WriteHead(*file_));
    skipped_gtids_ = *start.jumped_over;
    has_unreported_skip_ = true;
  } else if (start.place.offset > kFirstEventPos) {
    channel_.WriteEvent(AsOutOfPlace(file_->format_description()));
  }
  position_.offset = start.place.offset;
  return Status::Ok();
}

Status EventWriter::WriteHead(const SegmentHeader& header) {
  channel_.WriteEvent(AsResumed(header.format_description()));
  Bytes rest = Bytes(header.head).substr(header.format_description().size());
  while (const auto event = TakeEvent(rest, header.checksummed)) TRY(Write(*event, nullptr));
  return Status::Ok();
}

Status EventWriter::WriteSome(Chunk& chunk, std::size_t budget) {
  const FilePos stop = chunk.start + std::min(budget, chunk.events.size());
  while (chunk.start < stop) {
    position_.offset = chunk.start += WritePlainEvents(chunk.events, stop - chunk.start);
    if (chunk.start >= stop) break;
    const std::optional<Event> event = TakeEvent(chunk.events, file_->checksummed);
    if (!event) return Status::Corrupt("a stored event is malformed at " + position_.ToString());
    TRY(Pass(*event, chunk.memory));
    position_.offset = chunk.start += event->size();
  }
  return Status::Ok();
}

Status EventWriter::Pass(const Event& event, const std::shared_ptr<const char[]>& owner) {
  if (emptied_transaction_.inside()) return Empty(event);
  if (filter_) {
    TRY_ASSIGN(const bool skips, Skips(event));
    if (!skips) ReportSkipped();
    has_unreported_skip_ = skips;
  }
  if (has_unreported_skip_) return Status::Ok();
  TRY_ASSIGN(const bool is_emptied, IsToBeEmptied(event));
  return is_emptied ? Empty(event) : Write(event, owner);
}

Result<bool> EventWriter::IsToBeEmptied(const Event& event) const {
  if (replay_ == nullptr || !IsGtidEvent(event.type())) return false;
  TRY_ASSIGN(const GtidEvent begin, ParseGtidEvent(event));
  return begin.gtid && replay_->history().Skips(*begin.gtid, file_->id);
}

// Takes the events of a transaction, and at their end writes an empty one in its place.
Status EventWriter::Empty(const Event& event) {
  TRY_ASSIGN(const auto role, emptied_transaction_.OnEvent(event));
  if (role == TransactionTracker::Role::kBegins) emptied_gtid_event_ = event.bytes();
  if (role != TransactionTracker::Role::kEnds) return Status::Ok();
  replay_->NoteEmptied(params_, *emptied_transaction_.transaction().gtid);
  const Position end{position_.file, position_.offset + event.size()};
  for (const std::string& bytes :
       EmptyTransaction(Event(emptied_gtid_event_, file_->checksummed), end.offset)) {
    TRY(Write(Event(bytes, file_->checksummed), nullptr));
  }
  // A replica adds up the lengths of events, so it must be told anew where it is.
  channel_.WriteEvent(artificial_.Rotate(end));
  channel_.WriteEvent(AsOutOfPlace(file_->format_description()));
  return Status::Ok();
}

// Nearly all events go as they are, and can be told by a glance.
std::size_t EventWriter::WritePlainEvents(Bytes& events, std::size_t budget) {
  if (has_unreported_skip_ || skipped_transaction_.inside() || replay_ != nullptr) return 0;
  if (params_.flavor == Flavor::kMariaDb) {
    return channel_.WriteSmallEvents(events, budget, [](const Event& event) {
      const EventType type = event.type();
      return (IsRowsEvent(type) || type == EventType::kTableMap || type == EventType::kXid) &&
             !event.has_flag(event_flag::kSkipReplication);
    });
  }
  const auto is_plain = [filters = filter_.has_value(), server = recent_server_,
                         highest = highest_skippable_](const Event& event) {
    if (event.type() == EventType::kRotate) return false;
    return !filters || !IsGtidEvent(event.type()) || IsGtidAbove(event, server, highest);
  };
  return channel_.WriteSmallEvents(events, budget, is_plain);
}

Status EventWriter::Write(const Event& event, const std::shared_ptr<const char[]>& owner) {
  if (event.type() == EventType::kRotate) {
    TRY_ASSIGN(rotated_to_, ParseRotate(event));
  }
  if (params_.flavor == Flavor::kMariaDb) {
    if (params_.skips_marked_events && event.has_flag(event_flag::kSkipReplication)) {
      return Status::Ok();
    }
    TRY_ASSIGN(const std::optional<std::string> replacement, params_.mariadb.Replacement(event));
    if (replacement && !replacement->empty()) channel_.WriteEvent(*replacement);
    if (replacement) return Status::Ok();
  }
  channel_.WriteEvent(event.bytes(), owner);
  return Status::Ok();
}

Result<bool> EventWriter::Skips(const Event& event) {
  if (!skipped_transaction_.inside()) {
    if (!IsGtidEvent(event.type())) return false;
    TRY_ASSIGN(const bool has, HasTransaction(event));
    if (!has) return false;
  }
  TRY(skipped_transaction_.OnEvent(event));
  return true;
}

Result<bool> EventWriter::HasTransaction(const Event& gtid_event) {
  TRY_ASSIGN(const GtidEvent begin, ParseGtidEvent(gtid_event));
  if (!begin.gtid) {
    return DumpParameters::Refusal(fmt::format(
        "Cannot replicate anonymous transaction when AUTO_POSITION = 1, at file {}, position {}.",
        position_.file, position_.offset.value));
  }
  TRY_ASSIGN(const bool has, AlreadyHas(filter_, *file_, *begin.gtid));
  if (has && params_.flavor == Flavor::kMariaDb) skipped_gtids_.Add(*begin.gtid);
  if (gtid_event.type() == EventType::kGtid) {
    const GtidOrigin& origin = begin.gtid->origin;
    recent_server_ = origin.uuid;
    highest_skippable_ = std::max(filter_->consumer().HighestNumber(origin),
                                  file_->before.gtids.HighestNumber(origin));
  }
  return has;
}

void EventWriter::ReportSkipped() {
  if (!std::exchange(has_unreported_skip_, false)) return;
  if (params_.flavor == Flavor::kMySql) return WriteHeartbeat();
  channel_.WriteEvent(artificial_.GtidList(skipped_gtids_, position_.offset));
}

void EventWriter::WriteHeartbeat() {
  // A replica stops if a heartbeat names another file than the one that it is in.
  const Position& position = rotated_to_ ? *rotated_to_ : position_;
  const bool wants_v2 = params_.flavor == Flavor::kMySql && params_.wording == Wording::kNew &&
                        (params_.request.flags & dump_flag::kHeartbeatV2) != 0;
  channel_.WriteEvent(wants_v2 ? artificial_.HeartbeatV2(position)
                               : artificial_.Heartbeat(position));
}

}  // namespace binrelay
