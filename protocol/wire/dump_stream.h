#pragma once

#include "base/status.h"
#include "protocol/binlog/event.h"
#include "protocol/binlog/position.h"

namespace binrelay {

// Follows the reply to a dump by position, for a client that set its checksum variable to NONE. It
// tells the files' own events from those made for the dump, verifies checksums, and counts offsets
// in 64 bits. Owns no socket and reads no clock.
class DumpStream {
 public:
  struct Item {
    enum class Kind {
      kFile,       // The dump goes on at position().
      kFormat,     // The Format_description of a file that was entered in the middle.
      kEvent,      // The file's next event, which ends at position().
      kHeartbeat,  // The server has nothing more to send for now.
      kNothing,
      kEnd,
    };
    Kind kind;
    Event event{Bytes(), false};  // Borrowed from the payload.
    bool wants_ack = false;
  };

  explicit DumpStream(bool semi_sync) : semi_sync_(semi_sync) {}

  // An ERR packet is returned as its error.
  Result<Item> OnPacket(Bytes payload);
  const Position& position() const { return position_; }

 private:
  Result<Item::Kind> Classify(const Event& event);
  Result<Item::Kind> Count(const Event& event);
  Status At(const Status& error) const;

  bool semi_sync_;
  bool checksummed_ = false;
  bool has_format_ = false;  // Whether the present file's Format_description has come.
  Position position_;
};

}  // namespace binrelay
