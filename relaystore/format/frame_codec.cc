#include "relaystore/format/frame_codec.h"

#include <zstd.h>

namespace binrelay {
namespace {

constexpr int kLevel = 1;
constexpr std::size_t kLargestKeptBuffer = std::size_t{4} << 20;

// One huge event must not pin its size in memory for good.
void ReleaseLarge(Streams& streams) {
  for (std::string& stream : streams) {
    if (stream.capacity() > kLargestKeptBuffer) std::string().swap(stream);
  }
}

}  // namespace

FrameEncoder::FrameEncoder() : zstd_(ZSTD_createCCtx(), ZSTD_freeCCtx) {}

Result<std::string> FrameEncoder::Encode(Bytes events, EventContext context) {
  SplitEvents(events, context, streams_);
  std::string body;
  for (const std::string& stream : streams_) {
    const std::size_t room = ZSTD_compressBound(stream.size());
    const auto packed = std::make_unique_for_overwrite<char[]>(room);
    const std::size_t size =
        ZSTD_compressCCtx(zstd_.get(), packed.get(), room, stream.data(), stream.size(), kLevel);
    if (ZSTD_isError(size) != 0) return Status::Io(ZSTD_getErrorName(size)).In("cannot compress");
    ByteWriter(body).VarBytes({packed.get(), size});
  }
  ReleaseLarge(streams_);
  return body;
}

FrameDecoder::FrameDecoder() : zstd_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

Status FrameDecoder::Decode(Bytes body, EventContext context, std::span<char> events) {
  Status status = Unpack(body, events.size());
  if (status.ok()) status = JoinEvents(streams_, context, events);
  ReleaseLarge(streams_);
  return status;
}

Status FrameDecoder::Unpack(Bytes body, std::size_t event_bytes) {
  ByteReader in(body);
  for (std::string& stream : streams_) {
    const Bytes packed = in.VarBytes();
    // zstd's error values are huge, and no stream is larger than the events that it came from.
    const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size > event_bytes)
      return Status::Corrupt("a compressed part of the frame states an impossible size");
    stream.resize(size);
    if (ZSTD_decompressDCtx(zstd_.get(), stream.data(), size, packed.data(), packed.size()) !=
        size) {
      return Status::Corrupt("a compressed part of the frame does not decompress");
    }
  }
  return in.finished()
             ? Status::Ok()
             : Status::Corrupt("the frame is longer or shorter than its compressed parts");
}

}  // namespace binrelay
