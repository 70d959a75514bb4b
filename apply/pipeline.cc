#include "apply/pipeline.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/rows/merge.h"
#include "base/text.h"

namespace binrelay {
namespace {

// Of SQL. Past this a commit's own cost has vanished, and any target takes it with ease.
constexpr std::size_t kRoundBytes = std::size_t{1} << 20;
// Each lane may have that much, up to here: the larger a round, the more of it conflicts.
constexpr std::size_t kMostFullLanes = 4;
// What a write or a transaction weighs, besides its text.
constexpr std::size_t kOverheadBytes = 32;

}  // namespace

Pipeline::Pipeline(Target& target, Checkpoint& checkpoint, const Bookmark& mark, Progress stored,
                   Caution caution, std::function<void(const Reach&)> on_commit)
    : target_(target),
      checkpoint_(checkpoint),
      mark_(mark),
      caution_(caution),
      on_commit_(std::move(on_commit)),
      largest_statement_(
          ParseUnsigned(target.facts().Get("max_allowed_packet")).value_or(SIZE_MAX)),
      sent_(std::move(stored)),
      ahead_(sent_.ahead) {}

Status Pipeline::OpenLanes(std::size_t count) {
  while (lanes_.size() < count) {
    TRY_ASSIGN(auto lane, target_.OpenWriter());
    lanes_.push_back(std::move(lane));
  }
  return Status::Ok();
}

bool Pipeline::Begin(const TransactionProgress& progress) {
  progress_ = &progress;
  present_ = {progress.transaction()};
  return !ahead_.Contains(present_.transaction);
}

Status Pipeline::Add(Write write) {
  present_.bytes += write.size() + kOverheadBytes;
  present_.writes.push_back(std::move(write));
  const bool splits = IsCautious() && caution_.split_bytes > 0;
  const std::size_t part_bytes = splits ? std::min(kRoundBytes, caution_.split_bytes) : kRoundBytes;
  return present_.bytes < part_bytes ? Status::Ok() : SendPart();
}

Status Pipeline::End() {
  const bool is_gap = present_.transaction.is_gap;
  const bool ends_round = is_in_parts_ || is_gap || (IsCautious() && caution_.singly);
  if (is_gap) ahead_ = {};  // The new history may use the same names for other transactions.
  if (progress_->Covers(checkpoint_.unfinished())) finishes_unfinished_ = true;
  ahead_.Remove(present_.transaction);
  round_.bytes += present_.bytes + kOverheadBytes;
  round_.members.push_back(std::exchange(present_, {}));
  progress_ = nullptr;
  const bool is_full = round_.bytes >= kRoundBytes * std::min(lanes_.size(), kMostFullLanes);
  return ends_round || is_full ? Send() : Status::Ok();
}

Status Pipeline::Send() {
  if (!has_unsent()) return Status::Ok();
  Round round = std::exchange(round_, {});
  InFlight flight;
  bool is_serial = finishes_unfinished_;
  if (!round.members.empty()) {
    flight.last = round.members.back().transaction;
    flight.oldest = round.members.front().transaction.time;
    is_serial = is_serial || round.members.front().transaction.place <= caution_.until;
  }
  auto lists = DivideRound(round, is_serial ? 1 : lanes_.size());
  if (lists.empty()) lists.emplace_back();

  // One lane moves the mark. Several leave it, and each says what it has done ahead of it.
  const Progress before = std::exchange(sent_, {mark_, ahead_});
  checkpoint_.NextRound();
  std::vector<std::vector<Order>> batches;
  for (const std::vector<Round::Member*>& members : lists) {
    const bool is_shared = lists.size() > 1;
    Progress progress = is_shared ? before : sent_;
    for (const Round::Member* member : members) {
      if (is_shared) progress.ahead.Add(member->transaction);
    }
    batches.push_back(OrdersFor(members, uncommitted_bytes_ == 0, is_shared));
    batches.back().push_back(checkpoint_.Save(batches.size() - 1, progress));
  }
  if (std::exchange(finishes_unfinished_, false))
    batches[0].push_back(checkpoint_.Save(Unfinished()));
  is_stored_mark_behind_ = lists.size() > 1;
  flight.reaches = {mark_, is_stored_mark_behind_ ? before.mark : mark_};
  is_in_parts_ = false;
  uncommitted_bytes_ = 0;
  return Launch(std::move(batches), true, std::move(flight));
}

// A transaction that is too large for memory has the first lane to itself.
Status Pipeline::SendPart() {
  if (!is_in_parts_) TRY(Send());
  is_in_parts_ = true;
  std::vector<Order> orders = OrdersFor({&present_}, uncommitted_bytes_ == 0, false);
  uncommitted_bytes_ += std::exchange(present_.bytes, 0);
  present_.writes.clear();

  const bool commits =
      IsCautious() && caution_.split_bytes > 0 && uncommitted_bytes_ >= caution_.split_bytes;
  if (commits) {
    orders.push_back(checkpoint_.Save(progress_->AsUnfinished()));
    uncommitted_bytes_ = 0;
  }
  std::vector<std::vector<Order>> batches;
  batches.push_back(std::move(orders));
  return Launch(std::move(batches), commits, {present_.transaction, present_.transaction.time});
}

Status Pipeline::Drain() {
  if (!is_in_parts_) TRY(Send());
  return AwaitInFlight();
}

Status Pipeline::Poll() {
  TRY(target_.waiter().Poll());
  return Collect();
}

// A lane that has failed may hold locks that the others wait for, so it ends the wait for all.
bool Pipeline::busy() const {
  return std::ranges::any_of(lanes_, [](const auto& lane) { return lane->busy(); }) &&
         std::ranges::all_of(lanes_, [](const auto& lane) { return lane->outcome().ok(); });
}

bool Pipeline::has_unsent() const {
  return !round_.members.empty() || is_stored_mark_behind_ || mark_ != sent_.mark;
}

std::optional<WallTime> Pipeline::oldest_time() const {
  if (in_flight_ && in_flight_->oldest) return in_flight_->oldest;
  if (failed_ && failed_->oldest) return failed_->oldest;
  if (!round_.members.empty()) return round_.members.front().transaction.time;
  return progress_ != nullptr ? std::optional(present_.transaction.time) : std::nullopt;
}

bool Pipeline::IsCautious() const { return present_.transaction.place <= caution_.until; }

std::vector<Order> Pipeline::OrdersFor(const std::vector<Round::Member*>& members, bool begins,
                                       bool is_concurrent) const {
  std::vector<Write*> writes;
  for (Round::Member* member : members) {
    for (Write& write : member->writes) writes.push_back(&write);
  }
  std::vector<Order> orders;
  if (begins) {
    for (std::string& sql : target_.dialect().Begin(is_concurrent))
      orders.push_back({std::move(sql)});
  }
  std::ranges::move(MergeWrites(writes), std::back_inserter(orders));
  return orders;
}

Status Pipeline::Launch(std::vector<std::vector<Order>> batches, bool commits, InFlight flight) {
  TRY(AwaitInFlight());
  for (const std::vector<Order>& batch : batches) {
    for (const Order& order : batch) {
      if (order.sql.size() < largest_statement_ - 1) continue;
      failed_ = std::move(flight);
      return Status::Diverged(
          fmt::format("{}: its statement has {} bytes. Raise max_allowed_packet on the target",
                      order.subject, order.sql.size()));
    }
  }
  for (std::size_t lane = 0; lane < batches.size(); ++lane) {
    lanes_[lane]->StartBatch(std::move(batches[lane]), commits);
  }
  in_flight_ = std::move(flight);
  return Status::Ok();
}

Status Pipeline::AwaitInFlight() {
  TRY(target_.waiter().Until([this] { return !busy(); }));
  return Collect();
}

Status Pipeline::Collect() {
  if (!in_flight_) return Status::Ok();
  for (const auto& lane : lanes_) {
    if (lane->outcome().ok()) continue;
    failed_ = in_flight_;
    failed_order_ = lane->failed_order();
    return lane->outcome();
  }
  if (busy()) return Status::Ok();
  const InFlight done = *std::exchange(in_flight_, std::nullopt);
  if (done.reaches) on_commit_(*done.reaches);
  return Status::Ok();
}

}  // namespace binrelay
