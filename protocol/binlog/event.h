#pragma once

// A binlog event: a header of 19 bytes, a body, and a CRC32 if its file has checksums.

#include <cstdint>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/status.h"

namespace binrelay {

enum class EventType : std::uint8_t {
  kQuery = 2,
  kStop = 3,
  kRotate = 4,
  kIntvar = 5,
  kRand = 13,
  kUserVar = 14,
  kFormatDescription = 15,
  kXid = 16,
  kTableMap = 19,
  kWriteRowsV1 = 23,
  kUpdateRowsV1 = 24,
  kDeleteRowsV1 = 25,
  kIncident = 26,
  kHeartbeat = 27,
  kRowsQuery = 29,
  kWriteRows = 30,
  kUpdateRows = 31,
  kDeleteRows = 32,
  kGtid = 33,
  kAnonymousGtid = 34,
  kPreviousGtids = 35,
  kXaPrepare = 38,
  kPartialUpdateRows = 39,
  kTransactionPayload = 40,
  kHeartbeatV2 = 41,
  kTaggedGtid = 42,
  // MariaDB's own.
  kAnnotateRows = 160,
  kBinlogCheckpoint = 161,
  kMariaDbGtid = 162,
  kGtidList = 163,
  kStartEncryption = 164,
  kCompressedQuery = 165,
};

inline bool IsRowsEvent(EventType type) {
  return (type >= EventType::kWriteRows && type <= EventType::kDeleteRows) ||
         (type >= EventType::kWriteRowsV1 && type <= EventType::kDeleteRowsV1) ||
         type == EventType::kPartialUpdateRows;
}

namespace event_flag {
inline constexpr std::uint16_t kFileInUse = 0x01;
inline constexpr std::uint16_t kSuppressUse = 0x08;
inline constexpr std::uint16_t kArtificial = 0x20;  // Made for one dump, and in no file.
inline constexpr std::uint16_t kSkipReplication = 0x8000;
}  // namespace event_flag

inline constexpr std::size_t kEventHeaderBytes = 19;
inline constexpr std::size_t kChecksumBytes = 4;

// Where the header's fields are.
namespace event_field {
inline constexpr std::size_t kTimestamp = 0;
inline constexpr std::size_t kType = 4;
inline constexpr std::size_t kServerId = 5;
inline constexpr std::size_t kSize = 9;
inline constexpr std::size_t kLogPos = 13;
inline constexpr std::size_t kFlags = 17;
}  // namespace event_field

// A view of one event whose length is known to be right.
class Event {
 public:
  // Checks the length of an event that a peer sent. A Format_description says for itself whether
  // it has a checksum.
  static Result<Event> Parse(Bytes bytes, bool checksummed);
  // For bytes that were checked before.
  Event(Bytes bytes, bool checksummed) : bytes_(bytes), checksummed_(checksummed) {}

  Bytes bytes() const { return bytes_; }
  std::size_t size() const { return bytes_.size(); }
  bool checksummed() const { return checksummed_; }

  std::uint32_t timestamp() const { return Field<std::uint32_t>(event_field::kTimestamp); }
  EventType type() const { return Field<EventType>(event_field::kType); }
  std::uint32_t server_id() const { return Field<std::uint32_t>(event_field::kServerId); }
  // The low 32 bits of the offset where the event ends, or 0.
  std::uint32_t log_pos() const { return Field<std::uint32_t>(event_field::kLogPos); }
  std::uint16_t flags() const { return Field<std::uint16_t>(event_field::kFlags); }
  bool has_flag(std::uint16_t flag) const { return (flags() & flag) != 0; }
  Bytes body() const {
    return {bytes_.data() + kEventHeaderBytes,
            size() - kEventHeaderBytes - (checksummed_ ? kChecksumBytes : 0)};
  }

  // True also if there is no checksum.
  bool ChecksumMatches() const;

 private:
  template <class T>
  T Field(std::size_t at) const {
    return Load<T>(bytes_.data() + at);
  }

  Bytes bytes_;
  bool checksummed_;
};

// Splits the first event off a run of events. Nothing if no whole event is there.
inline std::optional<Event> TakeEvent(Bytes& run, bool checksummed) {
  if (run.size() < kEventHeaderBytes) return std::nullopt;
  const std::size_t size = Load<std::uint32_t>(run.data() + event_field::kSize);
  if (size < kEventHeaderBytes + (checksummed ? kChecksumBytes : 0) || size > run.size()) {
    return std::nullopt;
  }
  const Event event(Bytes(run.data(), size), checksummed);
  run.remove_prefix(size);
  return event;
}

struct EventHeader {
  std::uint32_t timestamp = 0;
  EventType type{};
  std::uint32_t server_id = 0;
  std::uint32_t log_pos = 0;
  std::uint16_t flags = 0;
};

std::string BuildEvent(const EventHeader& header, Bytes body, bool checksummed);

// Recomputes the last four bytes of an event that was edited.
void RefreshChecksum(std::string& event);

}  // namespace binrelay
