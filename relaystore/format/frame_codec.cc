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

// The room that is reserved takes no memory until it is used.
Result<std::string> FrameEncoder::EncodeAsTheyAre(Bytes events) {
  ZSTD_CCtx_reset(zstd_.get(), ZSTD_reset_session_and_parameters);
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_compressionLevel, kLevel);
  std::string body;
  body.reserve(ZSTD_compressBound(events.size()));
  std::string piece(ZSTD_CStreamOutSize(), '\0');
  ZSTD_inBuffer in{events.data(), events.size(), 0};
  for (std::size_t left = 1; left > 0;) {
    ZSTD_outBuffer out{piece.data(), piece.size(), 0};
    left = ZSTD_compressStream2(zstd_.get(), &out, &in, ZSTD_e_end);
    if (ZSTD_isError(left) != 0) return Status::Io(ZSTD_getErrorName(left)).In("cannot compress");
    body.append(piece, 0, out.pos);
  }
  return body;
}

FrameDecoder::FrameDecoder() : zstd_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

Status FrameDecoder::Decode(Bytes body, EventContext context, std::span<char> events) {
  Status status = Unpack(body, events.size());
  if (status.ok()) status = JoinEvents(streams_, context, events);
  ReleaseLarge(streams_);
  return status;
}

Status FrameDecoder::DecodeAsTheyAre(Bytes body, std::span<char> events) {
  const std::size_t size =
      ZSTD_decompressDCtx(zstd_.get(), events.data(), events.size(), body.data(), body.size());
  return size == events.size() ? Status::Ok() : Status::Corrupt("the frame does not decompress");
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
