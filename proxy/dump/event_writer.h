#pragma once

#include <optional>

#include "net/channel.h"
#include "protocol/binlog/control_events.h"
#include "protocol/binlog/transaction_tracker.h"
#include "proxy/dump/start.h"

namespace binrelay {

// Writes what one consumer should see of the files: their events, less what it has or cannot read,
// and the artificial events that keep its position right. It never waits.
class EventWriter {
 public:
  // `replay` may be null.
  EventWriter(Channel& channel, const DumpParameters& params, std::uint32_t server_id,
              std::optional<GtidFilter> filter, ReplayGate* replay);

  // Announces a file. Its events must then be written from `start.place` on.
  Status BeginFile(const Segment& segment, const DumpStart& start);
  // Takes events off the front of `chunk`, until about `budget` bytes are taken.
  Status WriteSome(Chunk& chunk, std::size_t budget);

  // If events were skipped since the last one sent, tells the consumer where it now is.
  void ReportSkipped();
  void WriteHeartbeat();
  // The end of the last event that was written or skipped.
  const Position& position() const { return position_; }

 private:
  std::size_t WritePlainEvents(Bytes& events, std::size_t budget);
  Status WriteHead(const SegmentHeader& header);
  Status Write(const Event& event, const std::shared_ptr<const char[]>& owner);
  Status Pass(const Event& event, const std::shared_ptr<const char[]>& owner);
  Result<bool> IsToBeEmptied(const Event& event) const;
  Status Empty(const Event& event);
  Result<bool> Skips(const Event& event);
  Result<bool> HasTransaction(const Event& gtid_event);

  Channel& channel_;
  const DumpParameters& params_;
  std::optional<GtidFilter> filter_;
  DumpEvents artificial_;
  std::shared_ptr<const SegmentHeader> file_;
  Position position_;
  std::optional<Position> rotated_to_;  // Where the file's own Rotate has sent the consumer.

  // No GTID of this server, the last one seen, is to be skipped if it is above that number.
  Uuid recent_server_;
  std::uint64_t highest_skippable_ = UINT64_MAX;
  TransactionTracker skipped_transaction_;
  bool has_unreported_skip_ = false;
  GtidSet skipped_gtids_;  // For MariaDB, which reports them.

  ReplayGate* replay_;  // Null unless it has transactions to empty.
  TransactionTracker emptied_transaction_;
  std::string emptied_gtid_event_;
};

}  // namespace binrelay
