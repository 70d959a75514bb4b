#include "protocol/binlog/transaction_events.h"

#include <fmt/core.h>

#include <bit>

#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::uint64_t kCommitTimeMask = (std::uint64_t{1} << 55) - 1;  // The top bit is a flag.

void SetCommitTime(std::uint64_t microseconds, GtidEvent& out) {
  microseconds &= kCommitTimeMask;
  if (microseconds != 0) out.time = WallTime(Duration(microseconds));
}

Xid ReadXid(ByteReader& in, std::size_t length_bytes) {
  const std::uint32_t format = in.U32();
  const std::uint64_t global_bytes = in.Fixed(length_bytes);
  const std::uint64_t branch_bytes = in.Fixed(length_bytes);
  const std::string global = ToHex(in.Take(global_bytes));
  return fmt::format("X'{}',X'{}',{}", global, ToHex(in.Take(branch_bytes)), format);
}

void ReadClassicGtid(ByteReader& in, bool anonymous, GtidEvent& out) {
  constexpr std::size_t kLogicalClockBytes = 17, kCommitTimeBytes = 7;
  in.Skip(1);
  const Uuid uuid = Uuid::FromBytes(in.Take(Uuid::kBytes));
  const std::uint64_t number = in.U64();
  if (!anonymous) out.gtid = Gtid{GtidOrigin::MySql(uuid), number};
  if (in.remaining() < kLogicalClockBytes + kCommitTimeBytes) return;  // Before MySQL 8.0.
  in.Skip(kLogicalClockBytes);
  SetCommitTime(in.Fixed(kCommitTimeBytes), out);
}

// The integer of MySQL's serialization library: the first byte's low 1 bits count further bytes.
std::uint64_t ReadPrefixVarint(ByteReader& in) {
  const std::uint8_t first = in.U8();
  const auto more = static_cast<unsigned>(std::countr_one(first));
  if (more == 8) return in.U64();
  return (in.Fixed(more) << 8 | first) >> (more + 1);
}

void ReadTaggedGtid(ByteReader& in, GtidEvent& out) {
  enum Field : std::uint64_t { kUuid = 1, kNumber = 2, kTag = 3, kCommitTime = 6 };
  for (int header_field = 0; header_field < 3; ++header_field) ReadPrefixVarint(in);
  Gtid& gtid = out.gtid.emplace();
  while (!in.empty()) {
    const std::uint64_t field = ReadPrefixVarint(in);
    if (field > kCommitTime) break;
    if (field == kUuid) {
      for (auto& octet : gtid.origin.uuid.octets) {
        octet = static_cast<std::uint8_t>(ReadPrefixVarint(in));
      }
      continue;
    }
    const std::uint64_t value = ReadPrefixVarint(in);
    if (field == kNumber) gtid.number = UnZigZag(value);
    if (field == kTag) gtid.origin.tag = in.Take(value);
    if (field == kCommitTime) SetCommitTime(value, out);
  }
  if (!gtid.origin.tag.empty() && !IsValidGtidTag(gtid.origin.tag)) in.Fail();
}

void ReadMariaDbGtid(ByteReader& in, std::uint32_t server_id, GtidEvent& out) {
  namespace flag = mariadb_gtid_flag;
  const std::uint64_t number = in.U64();
  out.gtid = Gtid{GtidOrigin::MariaDb(in.U32(), server_id), number};
  out.mariadb_flags = in.U8();
  if ((out.mariadb_flags & flag::kHasCommitId) != 0) in.Skip(8);
  if ((out.mariadb_flags & (flag::kXaPrepare | flag::kXaDecision)) != 0) {
    out.mariadb_xid = ReadXid(in, 1);
  }
}

}  // namespace

Result<GtidEvent> ParseGtidEvent(const Event& event) {
  GtidEvent parsed{.time = WallTime(std::chrono::seconds(event.timestamp()))};
  ByteReader in(event.body());
  if (event.type() == EventType::kMariaDbGtid) {
    ReadMariaDbGtid(in, event.server_id(), parsed);
  } else if (event.type() == EventType::kTaggedGtid) {
    ReadTaggedGtid(in, parsed);
  } else {
    ReadClassicGtid(in, event.type() == EventType::kAnonymousGtid, parsed);
  }
  if (!in.ok() || (parsed.gtid && parsed.gtid->number == 0)) {
    return Status::Protocol("malformed GTID event");
  }
  return parsed;
}

Result<QueryEvent> ParseQueryEvent(const Event& event) {
  ByteReader in(event.body());
  in.Skip(4);  // Thread id.
  const std::chrono::seconds duration(static_cast<std::int32_t>(in.U32()));
  const std::uint8_t database_bytes = in.U8();
  in.Skip(2);         // Error code.
  in.Skip(in.U16());  // Session settings.
  const Bytes database = in.Take(database_bytes);
  in.Skip(1);
  if (!in.ok()) return Status::Protocol("malformed Query event");
  return QueryEvent{database, in.Rest(), duration};
}

Result<XaPrepareEvent> ParseXaPrepareEvent(const Event& event) {
  ByteReader in(event.body());
  XaPrepareEvent parsed{.one_phase = in.U8() != 0, .xid = ReadXid(in, 4)};
  if (!in.ok()) return Status::Protocol("malformed XA_prepare event");
  return parsed;
}

}  // namespace binrelay
