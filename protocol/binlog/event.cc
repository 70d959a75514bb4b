#include "protocol/binlog/event.h"

#include <fmt/core.h>

#include "base/checksum.h"

namespace binrelay {

Result<Event> Event::Parse(Bytes bytes, bool checksummed) {
  if (bytes.size() >= kEventHeaderBytes &&
      Event(bytes, false).type() == EventType::kFormatDescription) {
    checksummed = true;  // It has one even where it says that the other events do not.
  }
  Bytes rest = bytes;
  const std::optional<Event> event = TakeEvent(rest, checksummed);
  if (event && rest.empty()) return *event;
  return Status::Protocol(fmt::format(
      "an event of {} bytes is too short, or its header states another length", bytes.size()));
}

bool Event::ChecksumMatches() const {
  if (!checksummed_) return true;
  const Bytes covered(bytes_.data(), size() - kChecksumBytes);
  return Crc32(covered) == Field<std::uint32_t>(covered.size());
}

std::string BuildEvent(const EventHeader& header, Bytes body, bool checksummed) {
  const std::size_t size = kEventHeaderBytes + body.size() + (checksummed ? kChecksumBytes : 0);
  std::string event;
  event.reserve(size);
  ByteWriter out(event);
  out.U32(header.timestamp).U8(static_cast<std::uint8_t>(header.type)).U32(header.server_id);
  out.U32(size).U32(header.log_pos).U16(header.flags).Raw(body);
  if (checksummed) out.U32(Crc32(event));
  return event;
}

void RefreshChecksum(std::string& event) {
  const Bytes covered(event.data(), event.size() - kChecksumBytes);
  Overwrite(event.data() + covered.size(), Crc32(covered));
}

}  // namespace binrelay
