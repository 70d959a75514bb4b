#pragma once

// Wire compression. The packet stream is cut, anywhere, into frames with a header of seven bytes:
// stored length 3, sequence 1, plain length 3 (0 if the frame is stored as it is).

#include <cstdint>
#include <memory>
#include <string>

#include "base/bytes.h"
#include "base/status.h"

namespace binrelay {

enum class Compression { kNone, kZlib, kZstd };

inline constexpr int kDefaultZstdLevel = 3;

// Both directions of one connection.
class WireCompressor {
 public:
  WireCompressor(Compression algorithm, int zstd_level);
  ~WireCompressor();

  // Appends `plain` to `out` as frames.
  void Compress(Bytes plain, std::string& out);

  // Consumes `input` up to the end of one frame and appends its contents to `plain`. Taking one at
  // a time bounds what a small input can expand to.
  Status DecompressOne(Bytes& input, std::string& plain);

  // The number of the next frame. It follows the last one received, and is 0 for a new command.
  std::uint8_t sequence() const { return sequence_; }
  void RestartSequence(std::uint8_t sequence) { sequence_ = sequence; }

 private:
  struct Zstd;

  // Returns 0 if the result does not fit in `room`.
  std::size_t Pack(Bytes plain, char* to, std::size_t room);
  bool Unpack(Bytes packed, char* to, std::size_t size);

  int level_;
  std::unique_ptr<Zstd> zstd_;  // Null for zlib.
  std::string frame_;           // Received so far.
  std::uint8_t sequence_ = 0;
};

}  // namespace binrelay
