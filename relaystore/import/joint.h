#pragma once

// Whether one binlog file directly follows another, in one server's history.

#include <cstdint>
#include <optional>
#include <string>

#include "protocol/binlog/control_events.h"
#include "relaystore/format/transaction_summary.h"

namespace binrelay {

// What a file's first events say of it.
struct FileOpening {
  Flavor flavor = Flavor::kMySql;
  std::uint32_t server_id = 0;
  WallTime time;
  bool follows_restart = false;
  GtidSet previous_gtids;

  // `head` is as in a SegmentHeader.
  static Result<FileOpening> Parse(std::string head);
};

// The Rotate or Stop event with which a server ends a file, unless it crashes.
struct FileClosing {
  bool is_stop = false;
  WallTime time;

  // Nothing for any other event.
  static std::optional<FileClosing> Of(const Event& event);
};

// What a file leaves for the next one to agree with.
struct FileEnd {
  FileOpening opening;
  std::optional<FileClosing> closing;
  TransactionSummary after;  // Its transactions and its Previous_gtids.
  // Whether it was copied while the server had it open, so that the server's own may be longer.
  bool was_open = false;

  // Whether GTIDs say how far the history has got.
  bool has_gtids() const {
    return !after.gtids.empty() && after.last != TransactionSummary::Last::kAnonymous;
  }
};

// Names are for the caller to compare. In an error, "it" is the later file.
Status CheckJoint(const FileEnd& earlier, const FileOpening& later);

}  // namespace binrelay
