#include "protocol/wire/compression.h"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>

#include "base/c_handle.h"
#include "protocol/wire/packet.h"

namespace binrelay {
namespace {

constexpr std::size_t kHeaderBytes = 7;
constexpr std::size_t kFrameBytes = std::size_t{256} << 10;
constexpr std::size_t kSmallestWorthPacking = 50;
// Compression runs on a loop that others share, so a client may not ask for the slow levels.
constexpr int kHighestZstdLevel = 6;

}  // namespace

struct WireCompressor::Zstd {
  CHandle<ZSTD_CCtx, ZSTD_freeCCtx> packer{ZSTD_createCCtx()};
  CHandle<ZSTD_DCtx, ZSTD_freeDCtx> unpacker{ZSTD_createDCtx()};
};

WireCompressor::WireCompressor(Compression algorithm, int zstd_level)
    : level_(std::clamp(zstd_level, 1, kHighestZstdLevel)),
      zstd_(algorithm == Compression::kZstd ? std::make_unique<Zstd>() : nullptr) {}

WireCompressor::~WireCompressor() = default;

void WireCompressor::Compress(Bytes plain, std::string& out) {
  while (!plain.empty()) {
    const Bytes part = plain.substr(0, kFrameBytes);
    plain.remove_prefix(part.size());
    const std::size_t start = out.size();
    out.resize(start + kHeaderBytes + part.size());
    char* const body = out.data() + start + kHeaderBytes;
    const std::size_t packed =
        part.size() < kSmallestWorthPacking ? 0 : Pack(part, body, part.size());
    if (packed == 0) part.copy(body, part.size());
    const std::size_t stored = packed == 0 ? part.size() : packed;
    std::string header;
    ByteWriter(header)
        .U32(PacketHeader(stored, sequence_++))
        .Fixed(packed == 0 ? 0 : part.size(), 3);
    header.copy(out.data() + start, kHeaderBytes);
    out.resize(start + kHeaderBytes + stored);
  }
}

Status WireCompressor::DecompressOne(Bytes& input, std::string& plain) {
  const auto fill_to = [&](std::size_t size) {
    const Bytes part = input.substr(0, size - std::min(size, frame_.size()));
    frame_.append(part);
    input.remove_prefix(part.size());
    return frame_.size() >= size;
  };
  if (!fill_to(kHeaderBytes)) return Status::Ok();
  ByteReader header(frame_);
  const std::size_t stored_size = header.Fixed(3);
  const std::uint8_t sequence = header.U8();
  const std::size_t plain_size = header.Fixed(3);
  if (!fill_to(kHeaderBytes + stored_size)) return Status::Ok();

  sequence_ = static_cast<std::uint8_t>(sequence + 1);
  const Bytes stored = Bytes(frame_).substr(kHeaderBytes);
  const std::size_t start = plain.size();
  if (plain_size == 0) {
    plain.append(stored);
  } else {
    plain.resize(start + plain_size);
    if (!Unpack(stored, plain.data() + start, plain_size)) {
      plain.resize(start);
      return Status::Protocol(
          "a compressed packet does not unpack to the length that its header states");
    }
  }
  frame_.clear();
  return Status::Ok();
}

std::size_t WireCompressor::Pack(Bytes plain, char* to, std::size_t room) {
  if (zstd_ != nullptr) {
    const std::size_t size =
        ZSTD_compressCCtx(zstd_->packer.get(), to, room, plain.data(), plain.size(), level_);
    return ZSTD_isError(size) != 0 ? 0 : size;
  }
  uLongf size = room;
  const int outcome =
      compress2(reinterpret_cast<Bytef*>(to), &size, Unsigned(plain), plain.size(), Z_BEST_SPEED);
  return outcome == Z_OK ? size : 0;
}

bool WireCompressor::Unpack(Bytes packed, char* to, std::size_t size) {
  if (zstd_ != nullptr) {
    return ZSTD_decompressDCtx(zstd_->unpacker.get(), to, size, packed.data(), packed.size()) ==
           size;
  }
  uLongf found = size;
  return uncompress(reinterpret_cast<Bytef*>(to), &found, Unsigned(packed), packed.size()) ==
             Z_OK &&
         found == size;
}

}  // namespace binrelay
