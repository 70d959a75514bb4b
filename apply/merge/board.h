#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "apply/target/waiter.h"
#include "base/doorbell.h"
#include "protocol/rows/table_map.h"

namespace binrelay {

// Where the appliers of several sources meet. Any number may write rows at once, but tables change
// only while all others have committed their rows and stand back. Thread-safe.
class MergeBoard {
 public:
  // One applier's leave to write rows.
  class Seat {
   public:
    Seat(MergeBoard& board, Waiter& waiter);
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat() { Rise(); }

    // Waits until no table is changing. Afterwards any may have changed.
    Status Take();
    // If so, its holder commits what it has sent, and calls Take() again.
    bool is_wanted() const { return board_.waiting_ > 0; }
    // Runs `change` while no other applier writes, and takes the seat again.
    Status Alone(const std::function<Status()>& change);

   private:
    void Rise();

    MergeBoard& board_;
    Waiter& waiter_;
    Doorbell::Listener wake_up_;
    bool is_taken_ = false;
  };

  // The tables for which some shards have yet to send an ALTER, and those shards.
  using Pending = std::map<TableName, std::vector<std::string>>;
  Pending pending() const;
  void SetPending(const TableName& table, std::vector<std::string> shards);

 private:
  mutable std::mutex mutex_;
  std::size_t seated_ = 0;
  std::atomic<std::size_t> waiting_ = 0;  // To be alone, or being so.
  bool is_changing_ = false;
  Pending pending_;
  Doorbell bell_;
};

}  // namespace binrelay
