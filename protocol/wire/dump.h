#pragma once

// The replication commands, and the packets of the stream that answers them.

#include <cstdint>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/status.h"
#include "protocol/binlog/gtid_set.h"
#include "protocol/binlog/position.h"

namespace binrelay {

struct Registration {
  std::uint32_t server_id = 0;
  std::string host;
  std::uint16_t port = 0;
};

std::string EncodeRegistration(const Registration& replica);
Result<Registration> ParseRegistration(Bytes payload);

namespace dump_flag {
inline constexpr std::uint16_t kNonBlocking = 0x01;
inline constexpr std::uint16_t kHeartbeatV2 = 0x02;   // To MySQL 8.0.28 and later.
inline constexpr std::uint16_t kAnnotateRows = 0x02;  // To MariaDB.
inline constexpr std::uint16_t kThroughGtid = 0x04;
}  // namespace dump_flag

struct DumpRequest {
  std::uint16_t flags = 0;
  std::uint32_t server_id = 0;
  Position from;                 // An empty name means the oldest file, or leaves it to `gtids`.
  std::optional<GtidSet> gtids;  // What the client has. Makes it a COM_BINLOG_DUMP_GTID.

  bool blocks() const { return (flags & dump_flag::kNonBlocking) == 0 && server_id != 0; }
};

// Without `gtids`, the offset must fit in 32 bits.
std::string EncodeDumpRequest(const DumpRequest& request);
Result<DumpRequest> ParseDumpRequest(Bytes payload);

struct EventPacket {
  Bytes event;
  bool wants_ack = false;
};

// Reads one packet of a dump. ERR is returned as its error, and EOF as nothing.
Result<std::optional<EventPacket>> ParseDumpPacket(Bytes payload, bool semi_sync);

// Tells a semi-sync source that everything before `end` is safe.
std::string EncodeSemiSyncAck(const Position& end);

}  // namespace binrelay
