#include "protocol/wire/packet.h"

#include <fmt/core.h>

#include "protocol/wire/server_errors.h"

namespace binrelay {

void AppendPackets(Bytes payload, std::uint8_t& sequence, std::string& out) {
  while (true) {
    const Bytes part = payload.substr(0, kMaxPacketBytes);
    ByteWriter(out).U32(PacketHeader(part.size(), sequence++)).Raw(part);
    if (part.size() < kMaxPacketBytes) return;
    payload.remove_prefix(part.size());
  }
}

Result<std::optional<Bytes>> PacketReader::Next(Bytes& input) {
  if (assembling_) return Assemble(input);
  if (!payload_.empty()) std::string().swap(payload_);  // It may be huge.
  if (input.empty()) return std::nullopt;
  if (input.size() >= kPacketHeaderBytes) {
    const auto header = Load<std::uint32_t>(input.data());
    const std::size_t length = header & kMaxPacketBytes;
    if (length < kMaxPacketBytes && length <= limit_ &&
        length <= input.size() - kPacketHeaderBytes) {
      sequence_ = static_cast<std::uint8_t>(header >> 24);
      const Bytes payload(input.data() + kPacketHeaderBytes, length);
      input.remove_prefix(kPacketHeaderBytes + length);
      return payload;
    }
  }
  assembling_ = true;
  return Assemble(input);
}

Result<std::optional<Bytes>> PacketReader::Assemble(Bytes& input) {
  const auto move_to = [&input](std::string& to, std::size_t count) {
    const Bytes part = input.substr(0, count);
    to.append(part);
    input.remove_prefix(part.size());
    return part.size();
  };
  while (true) {
    if (header_.size() < kPacketHeaderBytes) {
      move_to(header_, kPacketHeaderBytes - header_.size());
      if (header_.size() < kPacketHeaderBytes) return std::nullopt;
      TRY(StartPacket());
    }
    missing_ -= move_to(payload_, missing_);
    if (missing_ > 0) return std::nullopt;
    header_.clear();
    if (!continues_) break;
  }
  assembling_ = false;
  return Bytes(payload_);
}

Status PacketReader::StartPacket() {
  const auto header = Load<std::uint32_t>(header_.data());
  const auto sequence = static_cast<std::uint8_t>(header >> 24);
  missing_ = header & kMaxPacketBytes;
  continues_ = missing_ == kMaxPacketBytes;
  sequence_ = sequence;
  if (payload_.size() + missing_ <= limit_) return Status::Ok();
  return Status::Server(er::kPacketTooLarge,
                        fmt::format("Got a packet bigger than the limit of {} bytes", limit_));
}

}  // namespace binrelay
