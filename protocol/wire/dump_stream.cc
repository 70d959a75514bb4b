#include "protocol/wire/dump_stream.h"

#include <fmt/core.h>

#include "protocol/binlog/control_events.h"
#include "protocol/wire/dump.h"

namespace binrelay {

using Kind = DumpStream::Item::Kind;

Result<DumpStream::Item> DumpStream::OnPacket(Bytes payload) {
  TRY_ASSIGN(const std::optional<EventPacket> packet, ParseDumpPacket(payload, semi_sync_));
  if (!packet) return Item{Kind::kEnd};
  const Result<Event> event = Event::Parse(packet->event, checksummed_);
  if (!event.ok()) return At(event.status());
  const Result<Kind> kind = Classify(*event);
  if (!kind.ok()) return At(kind.status());
  return Item{*kind, *event, packet->wants_ack};
}

Result<Kind> DumpStream::Classify(const Event& event) {
  const EventType type = event.type();
  if (type == EventType::kFormatDescription && !has_format_) {
    TRY_ASSIGN(const FormatDescription format, ParseFormatDescription(event));
    checksummed_ = format.checksummed;
    has_format_ = true;
  }
  // Without checksums, servers edit a Format_description and leave its CRC32 as it was.
  if (checksummed_ && !event.ChecksumMatches())
    return Status::Protocol("an event fails its CRC32 checksum");
  if (type == EventType::kRotate && event.has_flag(event_flag::kArtificial)) {
    TRY_ASSIGN(position_, ParseRotate(event));
    has_format_ = false;
    return Kind::kFile;
  }
  if (position_.file.empty())
    return Status::Protocol("the binlog dump does not start with a Rotate event");
  if (IsHeartbeat(type)) return Kind::kHeartbeat;
  if (!has_format_)
    return Status::Protocol("a binlog file does not start with a Format_description event");
  if (type == EventType::kFormatDescription && position_.offset != kFirstEventPos) {
    return Kind::kFormat;
  }
  if (type == EventType::kStartEncryption && event.log_pos() == 0) return Kind::kNothing;
  return Count(event);
}

Result<Kind> DumpStream::Count(const Event& event) {
  const FilePos end = position_.offset + event.size();
  if (event.log_pos() != static_cast<std::uint32_t>(end.value) && event.log_pos() != 0) {
    return Status::Protocol(
        fmt::format("an event ends at position {}, but its header says that it ends at {}",
                    end.value, event.log_pos()));
  }
  position_.offset = end;
  return Kind::kEvent;
}

Status DumpStream::At(const Status& error) const {
  return position_.file.empty() ? error : error.In("at " + position_.ToString());
}

}  // namespace binrelay
