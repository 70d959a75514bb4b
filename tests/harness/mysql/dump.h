// A binlog consumer that shows a test the very events that a server sends.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "tests/harness/mysql/binlog_status.h"
#include "tests/harness/mysql/client.h"

namespace binrelay::harness {

struct Event {
  std::string bytes;  // With header and checksum.

  std::uint8_t type() const;
  std::uint32_t timestamp() const;
  // The header's log_pos: the offset at which the event ends in its file.
  std::uint32_t end_position() const;
  std::uint32_t start_position() const {
    return end_position() - static_cast<std::uint32_t>(bytes.size());
  }
  bool IsHeartbeat() const;
  // The GTID that this event opens, as its server writes it. Empty for other events, and for
  // anonymous and tagged GTIDs.
  std::string Gtid() const;

  bool operator==(const Event&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Event& event);

struct DumpRequest {
  std::string file;  // Empty for the oldest.
  std::uint32_t position = 4;
  // If set, asks instead for everything outside this set, which must have no tags.
  std::optional<std::string> gtid_set;
  bool blocking = false;  // Whether to wait for more at the end of the binlog.
  std::uint32_t server_id = 7;
  std::uint32_t heartbeat_ms = 0;
  bool knows_checksums = true;
  std::vector<std::string> statements;  // Run after the usual ones, just before the request.
  ClientOptions client;

  // Requests for what follows `place`, by its position and by its GTID set.
  static DumpRequest At(const BinlogStatus& place) {
    return {.file = place.file, .position = static_cast<std::uint32_t>(place.position)};
  }
  static DumpRequest After(const BinlogStatus& place) { return {.gtid_set = place.gtid_set}; }

  DumpRequest Blocking(std::uint32_t id) const {
    DumpRequest request = *this;
    request.blocking = true;
    request.server_id = id;
    return request;
  }
};

// A refusal comes as a SqlError from the reading calls.
class Dump {
 public:
  Dump(const Endpoint& source, const DumpRequest& request);

  // Empty at the end of a dump that does not block.
  std::optional<Event> Next();
  // Skips to the next event that has a Gtid(). Throws if the dump ends first.
  Event NextGtidEvent();
  std::vector<Event> ReadToEnd();

 private:
  Client client_;
};

// The events of a whole dump that does not block, from the first GTID on and without those that
// the sender made up (heartbeats and artificial events). Any two faithful senders agree on them.
std::vector<Event> DumpTransactions(const Endpoint& source, const DumpRequest& request);

std::vector<std::string> GtidsOf(const std::vector<Event>& events);

}  // namespace binrelay::harness
