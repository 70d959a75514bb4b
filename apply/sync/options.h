#pragma once

// What an applier is given, and what it reports.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "apply/stream/when.h"
#include "apply/sync/migration.h"
#include "base/notifier.h"
#include "base/published.h"
#include "net/connection.h"
#include "protocol/binlog/start_point.h"
#include "relaystore/read/reader.h"
#include "relaystore/retention/holds.h"
#include "relaystore/view.h"

namespace binrelay {

struct TargetOptions {
  enum class Mode {
    kOrdered,  // The target is always in a state that the source was in.
    kCausal,   // Transactions that share no key commit on several connections, in any order.
  };

  Endpoint endpoint;
  Mode mode = Mode::kOrdered;
  std::size_t workers = 8;  // The connections of kCausal.
  // Whether a transaction that is too large for the target may commit in parts.
  bool splits_transactions = false;
  bool has_clustered_keys = true;
  // Whether a first start begins with a copy of the source's data.
  bool takes_snapshot = false;
  bool defers_indexes = true;   // See DeferredIndexes.
  std::uint64_t copy_rate = 0;  // Rows that a copy reads in a second. 0 for no limit.
  // Whether DDL that the target cannot follow has its table copied again, rather than stop.
  bool recopies_unfaithful_ddl = false;
  std::optional<When> until;
  std::optional<Duration> delay;

  std::size_t connections() const { return mode == Mode::kCausal ? workers : 1; }
};

struct ApplierOptions {
  std::string name;  // Of its checkpoint.
  TargetOptions target;
  StartPoint start;              // Counts only while the target has no checkpoint.
  std::string source_time_zone;  // What SYSTEM means there, if the operator has said it.
};

// The relay, as an applier sees it from its own thread. It must outlive the applier.
struct Feed {
  std::shared_ptr<StoreReader> reader;
  const Published<StoreView>& view;
  Notifier& changed;
  Holds& holds;
  // Where the source's own binlog ended when the relay reached it, if that is known.
  std::function<std::optional<Position>()> source_position;
  // Empty if it is not known.
  std::function<std::string(std::string_view name)> source_variable;
  // The member that the relay follows, which after a failover is not the configured one.
  std::function<Address()> source_address = [] { return Address(); };
};

// Tables that are being filled from the source's data. They are not at the checkpoint.
struct CopyStatus {
  enum class Phase { kWaiting, kDefining, kCopying, kCatchingUp, kMoving, kIndexing };

  struct Table {
    TableName name;
    std::uint64_t rows = 0;
    std::uint64_t estimated_rows = 0;
    bool is_done = false;  // The stream applies its changes again.
  };

  Phase phase = Phase::kWaiting;
  bool is_first_snapshot = false;
  Status error;  // Why it is waiting, if something is in its way.
  std::vector<Table> tables;
  std::optional<Duration> time_left;

  std::uint64_t Total(std::uint64_t Table::* count) const {
    std::uint64_t total = 0;
    for (const Table& table : tables) total += table.*count;
    return total;
  }
};

struct ApplierStatus {
  enum class State { kConnecting, kApplying, kStopped, kPaused, kFinished };

  State state = State::kConnecting;
  Status error = Status::Io("not connected yet");
  std::string server;                      // What the target is, once that is known.
  std::shared_ptr<const CopyStatus> copy;  // Null unless tables are in copy.
  std::optional<Coordinates> applied;      // Nothing during a first snapshot.
  std::uint64_t failures = 0;              // Since the start.
  // When the source committed the oldest stored transaction that is not applied, if one is known.
  std::optional<WallTime> oldest_pending;
  std::map<std::string, std::uint64_t, std::less<>> skipped;  // By kind, since the start.
};

// What an operator wants of an applier.
struct Decision {
  enum class Kind { kResume, kSkip, kReplace, kPause, kRecopy };

  Kind kind = Kind::kResume;
  // The statement for kReplace, and a pattern on each line for kRecopy. For kSkip, the GTID or the
  // position that is meant, if the operator has named one.
  std::string argument;
};

}  // namespace binrelay
