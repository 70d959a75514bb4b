#include "relaystore/format/frame.h"

#include <algorithm>

#include "protocol/wire/packet.h"

namespace binrelay {

Frame Frame::Read(ByteReader& in) {
  Frame frame;
  frame.start = FilePos{in.Varint()};
  frame.end = frame.start + in.Varint();
  frame.kind = static_cast<Kind>(in.U8());
  frame.summary = TransactionSummary::Read(in);
  frame.body_bytes = in.Varint();
  frame.body_checksum = in.U64();
  frame.events_checksum = in.U64();
  const bool plausible =
      frame.size() <= kMaxPayloadBytes && frame.body_bytes <= 2 * kMaxPayloadBytes;
  if (frame.end <= frame.start || frame.kind > Kind::kLost ||
      (frame.kind != Kind::kLost && !plausible)) {
    in.Fail();
  }
  return frame;
}

void Frame::Write(ByteWriter& out) const {
  out.Varint(start.value).Varint(size()).U8(static_cast<std::uint8_t>(kind));
  summary.Write(out);
  out.Varint(body_bytes).U64(body_checksum).U64(events_checksum);
}

Frames::const_iterator FrameAt(const Frames& frames, FilePos offset) {
  return std::ranges::partition_point(frames,
                                      [offset](const auto& frame) { return frame->end <= offset; });
}

}  // namespace binrelay
