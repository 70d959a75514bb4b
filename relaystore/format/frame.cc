#include "relaystore/format/frame.h"

#include <algorithm>

#include "protocol/wire/packet.h"

namespace binrelay {
namespace {

// Set in the kind of an entry that has the fields of format 2.
constexpr std::uint8_t kExtendedBit = 0x80;

}  // namespace

Frame Frame::Read(ByteReader& in) {
  Frame frame;
  frame.start = FilePos{in.Varint()};
  frame.end = frame.start + in.Varint();
  const std::uint8_t kind = in.U8();
  frame.kind = static_cast<Kind>(kind & ~kExtendedBit);
  frame.summary = TransactionSummary::Read(in);
  frame.body_bytes = in.Varint();
  frame.body_checksum = in.U64();
  frame.events_checksum = in.U64();
  if ((kind & kExtendedBit) != 0) {
    frame.codec = static_cast<Codec>(in.U8());
    frame.is_encrypted = in.U8() != 0;
    frame.tables = ReadFrameTables(in);
  }
  const bool plausible =
      frame.size() <= kMaxPayloadBytes && frame.body_bytes <= 2 * kMaxPayloadBytes;
  if (frame.end <= frame.start || frame.kind > Kind::kLost || frame.codec > Codec::kZstdEvents ||
      (frame.kind != Kind::kLost && !plausible)) {
    in.Fail();
  }
  return frame;
}

void Frame::Write(ByteWriter& out) const {
  out.Varint(start.value).Varint(size()).U8(static_cast<std::uint8_t>(kind) | kExtendedBit);
  summary.Write(out);
  out.Varint(body_bytes).U64(body_checksum).U64(events_checksum);
  out.U8(static_cast<std::uint8_t>(codec)).U8(is_encrypted ? 1 : 0);
  WriteFrameTables(tables, out);
}

Frames::const_iterator FrameAt(const Frames& frames, FilePos offset) {
  return std::ranges::partition_point(frames,
                                      [offset](const auto& frame) { return frame->end <= offset; });
}

}  // namespace binrelay
