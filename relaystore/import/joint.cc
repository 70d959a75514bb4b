#include "relaystore/import/joint.h"

#include <fmt/core.h>

#include <algorithm>

#include "protocol/binlog/gtid_line.h"
#include "relaystore/format/segment.h"

namespace binrelay {
namespace {

// A server writes a Rotate event and the next file's first one with only a sync between them.
constexpr Duration kLongestRotation = std::chrono::seconds(5);

WallTime TimeOf(const Event& event) { return WallTime(std::chrono::seconds(event.timestamp())); }

std::string Listed(const GtidSet& gtids, Flavor flavor) {
  return flavor == Flavor::kMySql ? OnOneLine(gtids) : gtids.ToMariaDbState();
}

// MariaDB can be told to forget a whole domain at a rotation.
bool RemembersAll(const FileOpening& later, const GtidSet& logged) {
  const GtidSet forgotten = logged.Minus(later.previous_gtids);
  if (later.flavor == Flavor::kMySql) return forgotten.empty();
  return std::ranges::none_of(forgotten.Latest(), [&](const Gtid& gtid) {
    return later.previous_gtids.Latest(gtid.origin.domain).has_value();
  });
}

Status CheckGtids(const GtidSet& logged, const FileOpening& later) {
  if (logged.Contains(later.previous_gtids) && RemembersAll(later, logged)) return Status::Ok();
  return Status::Diverged(
      fmt::format("the later file follows the transactions '{}', but the earlier file ends with "
                  "'{}'. One of them is part of another history, or the earlier file is cut short",
                  Listed(later.previous_gtids, later.flavor), Listed(logged, later.flavor)));
}

Status CheckTimes(const FileEnd& earlier, const FileOpening& later) {
  const WallTime ended = earlier.closing ? earlier.closing->time : earlier.opening.time;
  if (later.time >= ended && (later.follows_restart || later.time <= ended + kLongestRotation)) {
    return Status::Ok();
  }
  return Status::Diverged(
      fmt::format("the later file was begun at {}, but the earlier file was {} at {}. One of them "
                  "is part of another history",
                  FormatTime(later.time), earlier.closing ? "closed" : "begun", FormatTime(ended)));
}

// A crash leaves a file without a closing event, and so does copying it early. Only the next file's
// Previous_gtids tell these apart, and they do not count anonymous transactions, which MariaDB
// never has. MySQL clears a crashed file's in-use flag when it starts again.
bool MayLackItsEnd(const FileEnd& file) {
  return !file.closing && file.was_open && file.opening.flavor == Flavor::kMySql &&
         file.after.last != TransactionSummary::Last::kHasGtid;
}

}  // namespace

Result<FileOpening> FileOpening::Parse(std::string head) {
  SegmentHeader header{.head = std::move(head)};
  TRY(header.ParseHead());
  const Event event(header.format_description(), true);
  TRY_ASSIGN(const FormatDescription format, ParseFormatDescription(event));
  return FileOpening{.flavor = FlavorOf(format.server_version),
                     .server_id = event.server_id(),
                     .time = TimeOf(event),
                     .follows_restart = format.created != 0,
                     .previous_gtids = std::move(header.previous_gtids)};
}

std::optional<FileClosing> FileClosing::Of(const Event& event) {
  if (event.type() != EventType::kRotate && event.type() != EventType::kStop) return std::nullopt;
  return FileClosing{event.type() == EventType::kStop, TimeOf(event)};
}

Status CheckJoint(const FileEnd& earlier, const FileOpening& later) {
  if (later.server_id != earlier.opening.server_id || later.flavor != earlier.opening.flavor) {
    return Status::Diverged(
        fmt::format("the later file is part of another history: server id {} wrote it, and server "
                    "id {} wrote the earlier file",
                    later.server_id, earlier.opening.server_id));
  }
  if (!earlier.closing && !later.follows_restart) {
    return Status::Diverged(
        "the earlier file is cut short: it has no Rotate event, and the later file does not begin "
        "with a server restart. Copy the earlier file again");
  }
  if (earlier.closing && earlier.closing->is_stop && !later.follows_restart) {
    return Status::Diverged(
        "the later file is part of another history: the earlier file ends with a shutdown, but the "
        "later file does not begin with a server start");
  }
  TRY(CheckGtids(earlier.after.gtids, later));
  if (MayLackItsEnd(earlier)) {
    return Status::Diverged(
        "the earlier file was copied while the server had it open, and without GTIDs binrelay "
        "cannot tell whether the copy is complete. Import the server's own copy of that file, as "
        "it is now that the server has restarted");
  }
  // A clock can be set back, so it is asked only where GTIDs prove too little. Two MariaDB servers
  // with one id give out the same GTIDs.
  const bool is_proven =
      earlier.has_gtids() && (later.flavor == Flavor::kMySql || later.follows_restart);
  return is_proven ? Status::Ok() : CheckTimes(earlier, later);
}

}  // namespace binrelay
