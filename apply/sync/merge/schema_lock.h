#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "apply/server/waiter.h"
#include "base/notifier.h"
#include "protocol/rows/table_map.h"

namespace binrelay {

// Where the appliers of several sources meet. Any number may write rows at once, but tables change
// only while all others have committed their rows and stand back. Thread-safe.
class SchemaLock {
 public:
  // One applier's leave to write rows.
  class Holder {
   public:
    Holder(SchemaLock& schema_lock, Waiter& waiter);
    Holder(const Holder&) = delete;
    Holder& operator=(const Holder&) = delete;
    ~Holder() { Rise(); }

    // Waits until no table is changing. Afterwards any may have changed.
    Status Take();
    // If so, its holder commits what it has sent, and calls Take() again.
    bool is_wanted() const { return lock_.waiting_ > 0; }
    // Runs `change` while no other applier writes, and takes the lock again.
    Status Alone(const std::function<Status()>& change);

   private:
    void Rise();

    SchemaLock& lock_;
    Waiter& waiter_;
    Notifier::Listener wake_up_;
    bool is_taken_ = false;
  };

  // The tables for which some shards have yet to send an ALTER, and those shards.
  using Pending = std::map<TableName, std::vector<std::string>>;
  Pending pending() const;
  void SetPending(const TableName& table, std::vector<std::string> shards);

 private:
  mutable std::mutex mutex_;
  std::size_t sharers_ = 0;
  std::atomic<std::size_t> waiting_ = 0;  // To be alone, or being so.
  bool is_changing_ = false;
  Pending pending_;
  Notifier notifier_;
};

}  // namespace binrelay
