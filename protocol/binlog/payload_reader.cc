#include "protocol/binlog/payload_reader.h"

#include <zstd.h>

#include <algorithm>

#include "protocol/wire/packet.h"

namespace binrelay {
namespace {

Status Malformed(std::string_view why) {
  return Status::Protocol(std::string(why)).In("malformed Transaction_payload event");
}

}  // namespace

Status PayloadReader::Open(const Event& payload) {
  constexpr std::uint64_t kEndOfFields = 0, kAlgorithmField = 2;
  constexpr std::uint64_t kZstd = 0, kUncompressed = 255;
  ByteReader in(payload.body());
  std::uint64_t algorithm = kZstd;
  for (std::uint64_t field = in.Lenenc(); field != kEndOfFields; field = in.Lenenc()) {
    const Bytes value = in.LenencBytes();
    if (field == kAlgorithmField) algorithm = ByteReader(value).Lenenc();
  }
  if (!in.ok()) return Malformed("its header is cut short");
  if (algorithm != kZstd && algorithm != kUncompressed) return Malformed("unknown compression");
  input_ = in.Rest();
  compressed_ = algorithm == kZstd;
  if (zstd_ == nullptr) zstd_ = {ZSTD_createDCtx(), ZSTD_freeDCtx};
  ZSTD_DCtx_reset(zstd_.get(), ZSTD_reset_session_only);
  return Status::Ok();
}

Result<std::optional<Event>> PayloadReader::Next() {
  event_.clear();
  TRY_ASSIGN(const bool has_header, FillTo(kEventHeaderBytes));
  if (event_.empty()) return std::nullopt;
  const std::size_t size = has_header ? Load<std::uint32_t>(&event_[event_field::kSize]) : 0;
  if (size < kEventHeaderBytes || size > kMaxPayloadBytes) return Malformed("bad event length");
  TRY_ASSIGN(const bool whole, FillTo(size));
  if (!whole) return Malformed("it ends inside an event");
  return Event(event_, false);
}

Result<bool> PayloadReader::FillTo(std::size_t size) {
  // Growing in steps means that a false length costs no more memory than the data behind it.
  constexpr std::size_t kStep = std::size_t{1} << 20;
  while (event_.size() < size) {
    const std::size_t filled = event_.size();
    event_.resize(std::min(size, filled + kStep));
    TRY_ASSIGN(const std::size_t count, ReadSome(&event_[filled], event_.size() - filled));
    event_.resize(filled + count);
    if (count == 0) return false;
  }
  return true;
}

Result<std::size_t> PayloadReader::ReadSome(char* to, std::size_t room) {
  if (!compressed_) {
    const std::size_t count = input_.copy(to, room);
    input_.remove_prefix(count);
    return count;
  }
  ZSTD_outBuffer out{to, room, 0};
  do {
    ZSTD_inBuffer in{input_.data(), input_.size(), 0};
    const std::size_t outcome = ZSTD_decompressStream(zstd_.get(), &out, &in);
    if (ZSTD_isError(outcome) != 0) return Malformed(ZSTD_getErrorName(outcome));
    input_.remove_prefix(in.pos);
  } while (out.pos == 0 && !input_.empty());
  return out.pos;
}

}  // namespace binrelay
