#pragma once

// A frame's body: its transformed streams, each compressed with zstd, or else its events as they
// are, compressed together. An encoder or decoder is for one thread at a time, and keeps its
// buffers from frame to frame.

#include <memory>
#include <span>
#include <string>

#include "base/status.h"
#include "relaystore/format/transform.h"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace binrelay {

class FrameEncoder {
 public:
  FrameEncoder();
  Result<std::string> Encode(Bytes events, EventContext context);
  Result<std::string> EncodeAsTheyAre(Bytes events);

 private:
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> zstd_;
  Streams streams_;
};

class FrameDecoder {
 public:
  FrameDecoder();
  // Fills exactly `events`, or fails. Safe on any input.
  Status Decode(Bytes body, EventContext context, std::span<char> events);
  Status DecodeAsTheyAre(Bytes body, std::span<char> events);

 private:
  Status Unpack(Bytes body, std::size_t event_bytes);

  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> zstd_;
  Streams streams_;
};

}  // namespace binrelay
