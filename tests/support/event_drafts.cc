#include "tests/support/event_drafts.h"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include "base/text.h"

namespace binrelay::test {
namespace {

constexpr std::uint64_t kMySqlVersionNumber = 80402;

// The length of each event type's fixed part, from type 1 on.
std::string PostHeaderLengths(Flavor flavor) {
  if (flavor == Flavor::kMySql) {
    return *FromHex(
        "000d0008000000000400040000006300041a08000000000000020000000a0a0a2a2a001234000a280000");
  }
  std::string lengths = *FromHex(
      "380d000800120004040404120000e400041a08000000080808020000000a0a0a0000000000000a0a0a");
  lengths.resize(159);
  return lengths + *FromHex("00041304000d0808080a0a0a");
}

std::uint64_t Microseconds(WallTime time) {
  return static_cast<std::uint64_t>(time.time_since_epoch().count());
}

void WritePrefixVarint(ByteWriter& out, std::uint64_t value) {
  std::size_t width = 1;
  while (width <= 8 && value >> (7 * width) != 0) ++width;
  if (width > 8) {
    out.U8(0xff).U64(value);
  } else {
    out.Fixed(value << width | ((std::uint64_t{1} << (width - 1)) - 1), width);
  }
}

Draft TaggedGtidDraft(const MySqlBegin& begin) {
  const GtidOrigin& origin = begin.gtid->origin;
  std::string fields;
  ByteWriter out(fields);
  const auto write = [&out](std::initializer_list<std::uint64_t> values) {
    for (const std::uint64_t value : values) WritePrefixVarint(out, value);
  };
  write({0, 0, 1});
  for (const std::uint8_t octet : origin.uuid.octets) write({octet});
  write({2, begin.gtid->number * 2, 3, origin.tag.size()});
  out.Raw(origin.tag);
  write({4, (begin.sequence - 1) * 2, 5, begin.sequence * 2});
  write({6, Microseconds(begin.commit_time.value_or(WallTime()))});
  write({8, begin.transaction_bytes, 9, kMySqlVersionNumber});
  Draft draft{EventType::kTaggedGtid};
  ByteWriter(draft.body).U8(2).U8((fields.size() + 3) * 2).U8(0).Raw(fields);
  return draft;
}

void WriteRuns(ByteWriter& out, const std::set<std::uint64_t>& numbers) {
  std::vector<std::uint64_t> edges;
  for (const std::uint64_t number : numbers) {
    if (!numbers.contains(number - 1)) edges.push_back(number);
    if (!numbers.contains(number + 1)) edges.push_back(number + 1);
  }
  out.U64(edges.size() / 2);
  for (const std::uint64_t edge : edges) out.U64(edge);
}

void WriteXaName(ByteWriter& out, const XaName& name, std::size_t length_bytes) {
  out.U32(name.format).Fixed(name.global.size(), length_bytes);
  out.Fixed(name.branch.size(), length_bytes).Raw(name.global).Raw(name.branch);
}

void WritePayloadField(ByteWriter& out, std::uint64_t field, std::uint64_t value) {
  std::string encoded;
  ByteWriter(encoded).Lenenc(value);
  out.Lenenc(field).LenencBytes(encoded);
}

}  // namespace

std::string Render(const Draft& draft, const Stamp& stamp) {
  const std::size_t size = 19 + draft.body.size() + (stamp.checksummed ? 4 : 0);
  std::string event;
  ByteWriter out(event);
  out.U32(stamp.timestamp).U8(static_cast<std::uint8_t>(draft.type)).U32(stamp.server_id);
  out.U32(size).U32(stamp.start == 0 ? 0 : stamp.start + size).U16(draft.flags).Raw(draft.body);
  if (stamp.checksummed) out.U32(crc32_z(0, Unsigned(event), event.size()));
  return event;
}

std::string XaName::ToString() const {
  return fmt::format("X'{}',X'{}',{}", ToHex(global), ToHex(branch), format);
}

Draft FormatDescriptionDraft(Flavor flavor, std::uint32_t created, bool checksummed) {
  const Bytes version = flavor == Flavor::kMySql ? "8.4.2" : "10.11.6-MariaDB-log";
  Draft draft{EventType::kFormatDescription};
  ByteWriter out(draft.body);
  out.U16(4).Raw(version).Zeros(50 - version.size()).U32(created).U8(19);
  out.Raw(PostHeaderLengths(flavor)).U8(checksummed ? 1 : 0);
  return draft;
}

Draft PreviousGtidsDraft(const GtidNumbers& gtids) {
  bool tagged = false;
  for (const auto& [origin, numbers] : gtids) tagged = tagged || !origin.tag.empty();
  Draft draft{.type = EventType::kPreviousGtids, .flags = 0x80};
  ByteWriter out(draft.body);
  if (tagged) {
    out.U8(1).Fixed(gtids.size(), 6).U8(1);
  } else {
    out.U64(gtids.size());
  }
  for (const auto& [origin, numbers] : gtids) {
    out.Raw(origin.uuid.bytes());
    if (tagged) out.U8(origin.tag.size() * 2).Raw(origin.tag);
    WriteRuns(out, numbers);
  }
  return draft;
}

Draft GtidListDraft(const std::vector<Gtid>& state) {
  Draft draft{EventType::kGtidList};
  ByteWriter out(draft.body);
  out.U32(state.size()).Zeros(state.empty() ? 2 : 0);
  for (const auto& [origin, number] : state) {
    out.U32(origin.domain).U32(origin.server_id).U64(number);
  }
  return draft;
}

Draft CheckpointDraft(Bytes file) {
  Draft draft{EventType::kBinlogCheckpoint};
  ByteWriter(draft.body).U32(file.size()).Raw(file);
  return draft;
}

Draft RotateDraft(Bytes file) {
  Draft draft{EventType::kRotate};
  ByteWriter(draft.body).U64(4).Raw(file);
  return draft;
}

Draft MySqlGtidDraft(const MySqlBegin& begin) {
  if (begin.gtid && !begin.gtid->origin.tag.empty()) return TaggedGtidDraft(begin);
  const Gtid gtid = begin.gtid.value_or(Gtid());
  Draft draft{begin.gtid ? EventType::kGtid : EventType::kAnonymousGtid};
  ByteWriter out(draft.body);
  out.U8(0).Raw(gtid.origin.uuid.bytes()).U64(gtid.number);
  out.U8(2).U64(begin.sequence - 1).U64(begin.sequence);
  if (begin.commit_time) {
    out.Fixed(Microseconds(*begin.commit_time), 7).Lenenc(begin.transaction_bytes);
    out.U32(kMySqlVersionNumber);
  }
  return draft;
}

Draft MariaDbGtidDraft(const Gtid& gtid, std::uint8_t flags, const XaName& xa) {
  Draft draft{.type = EventType::kMariaDbGtid, .flags = 0x08};
  ByteWriter out(draft.body);
  out.U64(gtid.number).U32(gtid.origin.domain).U8(flags);
  if ((flags & 0x02) != 0) out.U64(gtid.number + 1000);  // The id of its group commit.
  if ((flags & 0xc0) != 0) WriteXaName(out, xa, 1);
  if (draft.body.size() < 19) draft.body.resize(19);
  return draft;
}

Draft QueryDraft(Bytes sql) {
  constexpr Bytes kDatabase = "shop";
  constexpr Bytes kSettings("\0\0\0\0\0\6\3std", 10);  // No option flags, and the catalog.
  Draft draft{EventType::kQuery};
  ByteWriter out(draft.body);
  out.U32(8).U32(0).U8(kDatabase.size()).U16(0).U16(kSettings.size());
  out.Raw(kSettings).CString(kDatabase).Raw(sql);
  return draft;
}

Draft XidDraft(std::uint64_t number) {
  Draft draft{EventType::kXid};
  ByteWriter(draft.body).U64(number);
  return draft;
}

Draft XaPrepareDraft(const XaName& name, bool one_phase) {
  Draft draft{EventType::kXaPrepare};
  ByteWriter out(draft.body);
  WriteXaName(out.U8(one_phase ? 1 : 0), name, 4);
  return draft;
}

Draft PayloadDraft(const Drafts& inner) {
  std::string plain;
  for (const Draft& draft : inner) plain += Render(draft, {});
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1));
  Draft draft{EventType::kTransactionPayload};
  ByteWriter out(draft.body);
  WritePayloadField(out, 2, 0);
  WritePayloadField(out, 3, plain.size());
  WritePayloadField(out, 1, packed.size());
  out.U8(0).Raw(packed);
  return draft;
}

Draft CompressedDraft(EventType type, Bytes body, std::size_t plain_bytes) {
  const Bytes rest = body.substr(plain_bytes);
  uLongf size = compressBound(rest.size());
  std::string packed(size, '\0');
  compress2(UnsignedBuffer(packed), &size, Unsigned(rest), rest.size(), Z_BEST_SPEED);
  Draft draft{type};
  ByteWriter out(draft.body);
  out.Raw(body.substr(0, plain_bytes)).U8(0x84);  // Four big-endian bytes of length follow.
  for (const int shift : {24, 16, 8, 0}) out.U8(rest.size() >> shift);
  out.Raw({packed.data(), size});
  return draft;
}

}  // namespace binrelay::test
