#pragma once

// MySQL's packet layer: three bytes of length, a sequence number, and the payload. A payload of
// kMaxPacketBytes or more continues in the packets that follow, the last of which is shorter.

#include <cstdint>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/status.h"

namespace binrelay {

inline constexpr std::size_t kPacketHeaderBytes = 4;
inline constexpr std::size_t kMaxPacketBytes = 0xffffff;
// The largest max_allowed_packet, with room for what a dump puts around an event of that size.
inline constexpr std::size_t kMaxPayloadBytes = (std::size_t{1} << 30) + (std::size_t{1} << 20);

constexpr std::uint32_t PacketHeader(std::size_t length, std::uint8_t sequence) {
  return static_cast<std::uint32_t>(length) | std::uint32_t{sequence} << 24;
}

// Appends `payload` as one or more packets, and advances `sequence` past them.
void AppendPackets(Bytes payload, std::uint8_t& sequence, std::string& out);

// Finds payloads in a byte stream, however it is split. Copies only those that span inputs.
class PacketReader {
 public:
  explicit PacketReader(std::size_t limit) : limit_(limit) {}
  void set_limit(std::size_t limit) { limit_ = limit; }

  // Consumes `input` up to the end of the next payload and returns it; or all of `input`, and
  // returns nothing. The payload is valid until the next call, and as long as the input's bytes.
  Result<std::optional<Bytes>> Next(Bytes& input);

  // The sequence number of the last packet read.
  std::uint8_t sequence() const { return sequence_; }

 private:
  Result<std::optional<Bytes>> Assemble(Bytes& input);
  Status StartPacket();

  std::size_t limit_;
  std::string header_;       // Of the packet being read; incomplete between packets.
  std::size_t missing_ = 0;  // Bytes of that packet still to come.
  bool continues_ = false;   // Whether another packet follows it.
  std::string payload_;
  bool assembling_ = false;
  std::uint8_t sequence_ = 0;
};

}  // namespace binrelay
