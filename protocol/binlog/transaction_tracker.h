#pragma once

#include <optional>

#include "base/status.h"
#include "base/time.h"
#include "protocol/binlog/event.h"
#include "protocol/binlog/gtid.h"
#include "protocol/binlog/payload_reader.h"
#include "protocol/binlog/transaction_events.h"

namespace binrelay {

struct Transaction {
  enum class Xa { kNone, kPrepares, kDecides };

  std::optional<Gtid> gtid;  // Nothing if it is anonymous.
  WallTime time;
  // Where a server logs no commit time, `time` is when a statement began, and this when it ended.
  WallTime end_time;
  Xa xa = Xa::kNone;
  Xid xid;
};

// The one place that decides where transactions begin and end, for MySQL and MariaDB.
class TransactionTracker {
 public:
  enum class Role {
    kBetween,  // Belongs to no transaction: a file's header, a rotation, a checkpoint.
    kBegins,   // A GTID event.
    kInside,
    kEnds,
  };

  // Takes the events of one file in order, starting between transactions.
  Result<Role> OnEvent(const Event& event);

  bool inside() const { return state_ != State::kBetween; }
  // Forgets an unfinished transaction.
  void Reset() { state_ = State::kBetween; }

  // The transaction of the last event. Its XA fields are known once it ends.
  const Transaction& transaction() const { return transaction_; }

 private:
  enum class State {
    kBetween,
    kStatement,  // The next statement ends the transaction, unless it opens a block.
    kBlock,      // After BEGIN or XA START.
  };

  Result<Role> Begin(const Event& event);
  Result<Role> OnQuery(const Event& event);
  Result<Role> OnXaPrepare(const Event& event);
  Result<Role> OnPayload(const Event& event);
  Role End();

  State state_ = State::kBetween;
  Transaction transaction_;
  PayloadReader payload_;
};

}  // namespace binrelay
