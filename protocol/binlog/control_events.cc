#include "protocol/binlog/control_events.h"

#include <fmt/core.h>

namespace binrelay {
namespace {

constexpr std::uint16_t kBinlogVersion = 4;
constexpr std::size_t kServerVersionBytes = 50;
constexpr std::size_t kCreatedField = kEventHeaderBytes + 2 + kServerVersionBytes;
constexpr std::uint8_t kCrc32Algorithm = 1;

std::uint32_t Low32(FilePos offset) { return static_cast<std::uint32_t>(offset.value); }

Result<GtidSet> ParseGtidList(Bytes body) {
  constexpr std::uint32_t kCountMask = 0x0fffffff;  // The rest are flags.
  ByteReader in(body);
  GtidSet gtids;
  for (std::uint32_t count = in.U32() & kCountMask; count > 0 && in.ok(); --count) {
    const std::uint32_t domain = in.U32();
    const std::uint32_t server_id = in.U32();
    gtids.Add(Gtid{GtidOrigin::MariaDb(domain, server_id), in.U64()});
  }
  if (!in.ok()) return Status::Protocol("malformed Gtid_list event");
  return gtids;
}

}  // namespace

Result<FormatDescription> ParseFormatDescription(const Event& event) {
  ByteReader in(Event(event.bytes(), false).body());
  const std::uint16_t version = in.U16();
  FormatDescription format;
  format.server_version = ByteReader(in.Take(kServerVersionBytes)).CString();
  format.created = in.U32();
  const std::uint8_t header_bytes = in.U8();
  if (event.type() != EventType::kFormatDescription || in.remaining() < 1 + kChecksumBytes) {
    return Status::Protocol("malformed Format_description event");
  }
  in.Skip(in.remaining() - 1 - kChecksumBytes);
  const std::uint8_t algorithm = in.U8();
  if (version != kBinlogVersion || header_bytes != kEventHeaderBytes ||
      algorithm > kCrc32Algorithm) {
    return Status::Protocol(
        fmt::format("unknown binlog format: version {}, event headers of {} bytes, checksum {}",
                    version, header_bytes, algorithm));
  }
  format.checksummed = algorithm == kCrc32Algorithm;
  return format;
}

std::string AsResumed(Bytes format_description) {
  std::string event(format_description);
  Overwrite<std::uint32_t>(&event[kCreatedField], 0);
  RefreshChecksum(event);
  return event;
}

std::string AsOutOfPlace(Bytes format_description) {
  std::string event(format_description);
  Overwrite<std::uint32_t>(&event[event_field::kLogPos], 0);
  return AsResumed(event);
}

bool SameFormatDescription(Bytes a, Bytes b) { return AsOutOfPlace(a) == AsOutOfPlace(b); }

std::string DumpEvents::Rotate(const Position& position) const {
  std::string body;
  ByteWriter(body).U64(position.offset.value).Raw(position.file);
  return BuildEvent(
      {.type = EventType::kRotate, .server_id = server_id, .flags = event_flag::kArtificial}, body,
      checksummed);
}

std::string DumpEvents::Heartbeat(const Position& position) const {
  return BuildEvent(
      {.type = EventType::kHeartbeat, .server_id = server_id, .log_pos = Low32(position.offset)},
      position.file, checksummed);
}

std::string DumpEvents::HeartbeatV2(const Position& position) const {
  constexpr std::uint8_t kEnd = 0, kFileField = 1, kOffsetField = 2;
  std::string offset;
  ByteWriter(offset).Lenenc(position.offset.value);
  std::string body;
  ByteWriter out(body);
  out.U8(kFileField).LenencBytes(position.file).U8(kOffsetField).LenencBytes(offset).U8(kEnd);
  return BuildEvent(
      {.type = EventType::kHeartbeatV2, .server_id = server_id, .log_pos = Low32(position.offset)},
      body, checksummed);
}

std::string DumpEvents::GtidList(const GtidSet& gtids, FilePos offset) const {
  const std::vector<Gtid> latest = gtids.Latest();
  std::string body;
  ByteWriter out(body);
  out.U32(latest.size());
  for (const Gtid& gtid : latest) {
    out.U32(gtid.origin.domain).U32(gtid.origin.server_id).U64(gtid.number);
  }
  if (latest.empty()) out.Zeros(2);
  return BuildEvent({.type = EventType::kGtidList,
                     .server_id = server_id,
                     .log_pos = Low32(offset),
                     .flags = event_flag::kArtificial},
                    body, checksummed);
}

Result<Position> ParseRotate(const Event& event) {
  ByteReader in(event.body());
  const FilePos offset{in.U64()};
  const Bytes file = in.Rest();
  if (!in.ok() || !IsValidBinlogName(file)) {
    return Status::Protocol("a Rotate event does not name a binlog file");
  }
  return Position{std::string(file), offset};
}

Result<GtidSet> ParsePreviousGtids(const Event& event) {
  if (event.type() == EventType::kGtidList) return ParseGtidList(event.body());
  return GtidSet::DecodeMySql(event.body());
}

}  // namespace binrelay
