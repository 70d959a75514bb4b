#pragma once

// The events that describe files and steer a dump, rather than change data.

#include <cstdint>
#include <string>

#include "base/status.h"
#include "protocol/binlog/event.h"
#include "protocol/binlog/gtid_set.h"
#include "protocol/binlog/position.h"

namespace binrelay {

// The first event of every file.
struct FormatDescription {
  std::string server_version;
  std::uint32_t created = 0;  // Not 0 in the first file after a server's start.
  bool checksummed = false;   // Whether the file's other events are.
};

Result<FormatDescription> ParseFormatDescription(const Event& event);

// A file's Format_description for a client that does not start with the file's first transaction.
// `created` is cleared, or a replica would drop its temporary tables.
std::string AsResumed(Bytes format_description);
// The same for a dump from the middle of a file. log_pos is cleared too, so that the event does
// not move the client's position.
std::string AsOutOfPlace(Bytes format_description);
// Whether two copies come from the same file, allowing for the two changes above.
bool SameFormatDescription(Bytes a, Bytes b);

// Writes the events that a dump inserts between those of the files.
struct DumpEvents {
  std::uint32_t server_id = 0;
  bool checksummed = false;

  // Announces that the dump goes on at `position`.
  std::string Rotate(const Position& position) const;
  std::string Heartbeat(const Position& position) const;
  std::string HeartbeatV2(const Position& position) const;
  // MariaDB's way to report the offset reached by skipping GTIDs.
  std::string GtidList(const GtidSet& gtids, FilePos offset) const;
};

Result<Position> ParseRotate(const Event& event);

inline bool IsHeartbeat(EventType type) {
  return type == EventType::kHeartbeat || type == EventType::kHeartbeatV2;
}

// Previous_gtids, or MariaDB's Gtid_list: all GTIDs logged before the file.
inline bool IsPreviousGtids(EventType type) {
  return type == EventType::kPreviousGtids || type == EventType::kGtidList;
}
Result<GtidSet> ParsePreviousGtids(const Event& event);

}  // namespace binrelay
