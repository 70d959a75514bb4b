#include "relaystore/format/segment.h"

#include "protocol/binlog/control_events.h"

namespace binrelay {

bool Origin::IsSameServer(const Origin& other) const {
  if (flavor != other.flavor) return false;
  const bool has_uuids = flavor == Flavor::kMySql && uuid != Uuid() && other.uuid != Uuid();
  return has_uuids ? uuid == other.uuid : server_id == other.server_id;
}

GtidSet Origin::Issued(const GtidSet& gtids) const {
  return flavor == Flavor::kMySql ? gtids.Of(uuid) : gtids.Of(server_id);
}

std::string Origin::ToString() const {
  return flavor == Flavor::kMySql && uuid != Uuid() ? "server " + uuid.ToString()
                                                    : "server id " + std::to_string(server_id);
}

Status SegmentHeader::ParseHead() {
  Bytes rest = head;
  const std::optional<Event> first = TakeEvent(rest, true);
  if (!first) return Status::Protocol("a binlog does not start with a Format_description event");
  TRY_ASSIGN(const FormatDescription format, ParseFormatDescription(*first));
  checksummed = format.checksummed;
  while (const auto event = TakeEvent(rest, checksummed)) {
    if (!IsPreviousGtids(event->type())) continue;
    TRY_ASSIGN(previous_gtids, ParsePreviousGtids(*event));
  }
  return rest.empty() ? Status::Ok() : Status::Protocol("a binlog's first events are malformed");
}

Bytes SegmentHeader::format_description() const {
  Bytes rest = head;
  return TakeEvent(rest, true)->bytes();
}

SegmentHeader SegmentHeader::Read(ByteReader& in) {
  SegmentHeader header{.id = SegmentId{in.Varint()},
                       .epoch = {.number = in.U32(),
                                 .start = static_cast<Epoch::Start>(in.U8()),
                                 .origin = {.flavor = static_cast<Flavor>(in.U8()),
                                            .uuid = Uuid::FromBytes(in.Take(Uuid::kBytes)),
                                            .server_id = in.U32()},
                                 .token = in.U64()},
                       .name = std::string(in.VarBytes()),
                       .head = std::string(in.VarBytes()),
                       .before = TransactionSummary::Read(in)};
  if (header.epoch.start > Epoch::Start::kGap || header.epoch.origin.flavor > Flavor::kMariaDb ||
      !IsValidBinlogName(header.name) || !header.ParseHead().ok()) {
    in.Fail();
  }
  return header;
}

void SegmentHeader::Write(ByteWriter& out) const {
  out.Varint(id.value).U32(epoch.number).U8(static_cast<std::uint8_t>(epoch.start));
  out.U8(static_cast<std::uint8_t>(epoch.origin.flavor)).Raw(epoch.origin.uuid.bytes());
  out.U32(epoch.origin.server_id).U64(epoch.token).VarBytes(name).VarBytes(head);
  before.Write(out);
}

Segment Segment::ReadSummary(ByteReader& in) {
  Segment segment;
  segment.header = std::make_shared<const SegmentHeader>(SegmentHeader::Read(in));
  segment.end = FilePos{in.Varint()};
  segment.after = TransactionSummary::Read(in);
  segment.stored_end = StoredOffset{in.Varint()};
  if (segment.end < kFirstEventPos) in.Fail();
  return segment;
}

void Segment::WriteSummary(ByteWriter& out) const {
  header->Write(out);
  out.Varint(end.value);
  after.Write(out);
  out.Varint(stored_end.value);
}

}  // namespace binrelay
