#include "protocol/wire/dump.h"

#include "protocol/wire/commands.h"
#include "protocol/wire/replies.h"
#include "protocol/wire/server_errors.h"

namespace binrelay {
namespace {

constexpr std::uint8_t kSemiSyncMarker = 0xef;
constexpr std::uint8_t kWantsAck = 0x01;
constexpr std::size_t kMaxFileNameBytes = 512;

Status Malformed(std::string_view what) {
  return Status::Server(er::kMalformedPacket, "Malformed " + std::string(what));
}

// Clients pad names with NULs, and servers stop reading at the first.
std::string FileName(Bytes padded) { return std::string(ByteReader(padded).CString()); }

}  // namespace

std::string EncodeRegistration(const Registration& replica) {
  const Bytes host = Bytes(replica.host).substr(0, 60);  // The most that MySQL 5.7 takes.
  std::string payload = CommandPacket(Command::kRegisterReplica);
  ByteWriter out(payload);
  out.U32(replica.server_id).U8(host.size()).Raw(host).Zeros(2).U16(replica.port).Zeros(8);
  return payload;
}

Result<Registration> ParseRegistration(Bytes payload) {
  ByteReader in(payload);
  in.Skip(1);
  Registration replica;
  replica.server_id = in.U32();
  replica.host = in.Take(in.U8());
  in.Skip(in.U8());  // User.
  in.Skip(in.U8());  // Password.
  replica.port = in.U16();
  if (!in.ok()) return Malformed("replica registration");
  return replica;
}

std::string EncodeDumpRequest(const DumpRequest& request) {
  std::string payload = CommandPacket(request.gtids ? Command::kDumpGtid : Command::kDump);
  ByteWriter out(payload);
  const Position& from = request.from;
  if (request.gtids) {
    const std::string set = request.gtids->EncodeMySql();
    out.U16(request.flags | dump_flag::kThroughGtid).U32(request.server_id);
    out.U32(from.file.size()).Raw(from.file).U64(from.offset.value).U32(set.size()).Raw(set);
  } else {
    out.U32(from.offset.value).U16(request.flags).U32(request.server_id).Raw(from.file);
  }
  return payload;
}

Result<DumpRequest> ParseDumpRequest(Bytes payload) {
  ByteReader in(payload);
  const bool by_gtid = static_cast<Command>(in.U8()) == Command::kDumpGtid;
  DumpRequest request;
  if (!by_gtid) request.from.offset = FilePos{in.U32()};
  request.flags = in.U16();
  request.server_id = in.U32();
  request.from.file = FileName(by_gtid ? in.Take(in.U32()) : in.Rest());
  if (by_gtid) {
    request.from.offset = FilePos{in.U64()};
    // Replicas send the set without setting kThroughGtid, so the flag is not consulted.
    const Bytes set = in.empty() ? Bytes() : in.Take(in.U32());
    auto gtids = set.empty() ? GtidSet() : GtidSet::DecodeMySql(set);
    if (!gtids.ok()) return Malformed("GTID set in the dump request");
    request.gtids = *std::move(gtids);
  }
  if (!in.ok() || request.from.file.size() > kMaxFileNameBytes) return Malformed("dump request");
  return request;
}

Result<std::optional<EventPacket>> ParseDumpPacket(Bytes payload, bool semi_sync) {
  if (!IsOkPacket(payload)) {
    if (IsErrPacket(payload)) return ParseErrPacket(payload);
    if (IsEofPacket(payload)) return std::nullopt;
    return Status::Protocol("a packet of the binlog dump is not an event");
  }
  if (!semi_sync) return EventPacket{payload.substr(1)};
  ByteReader in(payload.substr(1));
  const std::uint8_t marker = in.U8();
  const std::uint8_t flags = in.U8();
  if (!in.ok() || marker != kSemiSyncMarker) {
    return Status::Protocol("a packet of the binlog dump lacks its semi-sync header");
  }
  return EventPacket{in.Rest(), (flags & kWantsAck) != 0};
}

std::string EncodeSemiSyncAck(const Position& end) {
  std::string payload;
  ByteWriter(payload).U8(kSemiSyncMarker).U64(end.offset.value).Raw(end.file);
  return payload;
}

}  // namespace binrelay
