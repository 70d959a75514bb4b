#include "apply/merge/board.h"

namespace binrelay {

MergeBoard::Seat::Seat(MergeBoard& board, Waiter& waiter)
    : board_(board), waiter_(waiter), wake_up_(board.bell_, waiter.loop(), [] {}) {}

Status MergeBoard::Seat::Take() {
  Rise();
  return waiter_.Until([this] {
    const std::lock_guard lock(board_.mutex_);
    is_taken_ = board_.waiting_ == 0;
    board_.seated_ += is_taken_ ? 1 : 0;
    return is_taken_;
  });
}

Status MergeBoard::Seat::Alone(const std::function<Status()>& change) {
  ++board_.waiting_;
  Rise();
  bool is_alone = false;
  Status outcome = waiter_.Until([&] {
    const std::lock_guard lock(board_.mutex_);
    is_alone = board_.seated_ == 0 && !std::exchange(board_.is_changing_, true);
    return is_alone;
  });
  if (outcome.ok()) outcome = change();
  {
    const std::lock_guard lock(board_.mutex_);
    if (is_alone) board_.is_changing_ = false;
    --board_.waiting_;
  }
  board_.bell_.Ring();
  return outcome.ok() ? Take() : outcome;
}

void MergeBoard::Seat::Rise() {
  {
    const std::lock_guard lock(board_.mutex_);
    if (std::exchange(is_taken_, false)) --board_.seated_;
  }
  board_.bell_.Ring();
}

MergeBoard::Pending MergeBoard::pending() const {
  const std::lock_guard lock(mutex_);
  return pending_;
}

void MergeBoard::SetPending(const TableName& table, std::vector<std::string> shards) {
  const std::lock_guard lock(mutex_);
  pending_[table] = std::move(shards);
  if (pending_[table].empty()) pending_.erase(table);
}

}  // namespace binrelay
