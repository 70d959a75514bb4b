#include "apply/sync/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <string_view>
#include <utility>

#include "apply/sync/rows/coalesce.h"
#include "base/text.h"

namespace binrelay {
namespace {

// Of SQL. Past this a commit's own cost has vanished, and any target takes it with ease.
// A batch has that much for each worker, up to its BatchLimit: a larger one has more conflicts.
constexpr std::size_t kBatchBytes = std::size_t{1} << 20;
// What a write or a transaction weighs, besides its text.
constexpr std::size_t kOverheadBytes = 32;
// Transactions. It bounds what a restart reads again, and what `diff` looks through.
constexpr std::size_t kMostUnsavedBookkeeping = 1000;

}  // namespace

Pipeline::Pipeline(Context context, Progress stored)
    : target_(context.target),
      checkpoint_(context.checkpoint),
      stream_(context.stream),
      mark_(stream_.bookmark()),
      ddl_sessions_(context.ddl_sessions),
      retry_(context.retry),
      batch_limit_(context.batch_limit),
      on_reach_(std::move(context.on_reach)),
      largest_statement_(
          ParseUnsigned(target_.facts().Get("max_allowed_packet")).value_or(SIZE_MAX)),
      sent_(std::move(stored)),
      settled_(sent_.mark),
      ahead_(sent_.ahead) {}

Status Pipeline::OpenWorkers(std::size_t count) {
  while (workers_.size() < count) {
    TRY_ASSIGN(auto worker, target_.OpenWriter());
    workers_.push_back(std::move(worker));
  }
  return Status::Ok();
}

bool Pipeline::Begin(const TransactionProgress& progress) {
  BINRELAY_ASSERT(progress_ == nullptr && !is_in_parts_);
  progress_ = &progress;
  present_ = {progress.transaction()};
  follows_settled_ = !has_unsent();
  return !ahead_.Contains(present_.transaction);
}

Status Pipeline::Add(Write write, const std::string& upstream) {
  std::vector<Batch::Upstream>& upstreams = present_.upstreams;
  const bool is_new_path =
      upstreams.empty() ? !upstream.empty() : upstream != upstreams.back().path;
  if (is_new_path && checkpoint_.origin().is_active()) {
    upstreams.push_back({present_.writes.size(), upstream});
  }
  present_.bytes += write.size() + kOverheadBytes;
  present_.writes.push_back(std::move(write));
  const bool splits = IsRetrying() && retry_.split_bytes > 0;
  const std::size_t part_bytes = splits ? std::min(kBatchBytes, retry_.split_bytes) : kBatchBytes;
  return present_.bytes < part_bytes ? Status::Ok() : SendPart();
}

Status Pipeline::End(std::vector<SqlStatement> with_checkpoint) {
  BINRELAY_ASSERT(progress_ != nullptr);
  for (SqlStatement& statement : with_checkpoint) {
    present_.bytes += statement.sql.size();
    with_checkpoint_.push_back(std::move(statement));
  }
  const bool is_gap = present_.transaction.is_gap;
  const bool ends_batch = is_in_parts_ || is_gap || (IsRetrying() && retry_.singly);
  if (is_gap) ahead_ = {};  // The new history may use the same names for other transactions.
  if (progress_->Covers(checkpoint_.unfinished())) finishes_unfinished_ = true;
  ahead_.Remove(present_.transaction);
  batch_.bytes += present_.bytes + kOverheadBytes;
  batch_.members.push_back(std::exchange(present_, {}));
  progress_ = nullptr;
  const bool is_full =
      batch_.bytes >= std::min(kBatchBytes * workers_.size(), batch_limit_.bytes());
  return ends_batch || is_full ? Send() : Status::Ok();
}

Status Pipeline::EndBookkeeping() {
  BINRELAY_ASSERT(!has_rows_of_present());
  if (!follows_settled_ || ++unsaved_bookkeeping_ > kMostUnsavedBookkeeping) return End();
  ahead_.Remove(present_.transaction);
  progress_ = nullptr;
  settled_ = mark_;
  is_settled_unreported_ = true;
  return Status::Ok();
}

Status Pipeline::Send() {
  if (!has_unsent()) {
    if (!in_flight_ && std::exchange(is_settled_unreported_, false)) on_reach_({mark_, sent_.mark});
    return Status::Ok();
  }
  Batch batch = std::exchange(batch_, {});
  InFlight flight;
  bool is_serial = finishes_unfinished_ || !with_checkpoint_.empty();
  if (!batch.members.empty()) {
    flight.last = batch.members.back().transaction;
    flight.oldest = batch.members.front().transaction.time;
    is_serial = is_serial || batch.members.front().transaction.place <= retry_.until;
  }
  auto lists = DivideBatch(batch, is_serial ? 1 : workers_.size());
  if (lists.empty()) lists.emplace_back();
  // The parts that were sent are in the first worker's open transaction, which must end with them.
  BINRELAY_ASSERT(!is_in_parts_ || (progress_ == nullptr && batch.members.size() == 1));

  // A single worker moves the mark. Several may commit in any order, so each keeps the old mark and
  // lists the transactions that it has applied ahead of it.
  const Progress before =
      std::exchange(sent_, {mark_, ahead_, ddl_sessions_, stream_.prepared_xa().size()});
  settled_ = mark_;
  unsaved_bookkeeping_ = 0;
  checkpoint_.NextBatch();
  std::vector<std::vector<SqlStatement>> transactions;
  for (const std::vector<Batch::Member*>& members : lists) {
    const bool is_shared = lists.size() > 1;
    Progress progress = is_shared ? before : sent_;
    for (const Batch::Member* member : members) {
      if (is_shared) progress.ahead.Add(member->transaction);
    }
    transactions.push_back(StatementsFor(members, uncommitted_bytes_ == 0, is_shared));
    transactions.back().push_back(checkpoint_.Save(transactions.size() - 1, progress));
  }
  std::ranges::move(std::exchange(with_checkpoint_, {}), std::back_inserter(transactions[0]));
  if (std::exchange(finishes_unfinished_, false))
    transactions[0].push_back(checkpoint_.Save(Unfinished()));
  is_stored_mark_behind_ = lists.size() > 1;
  flight.reaches = {mark_, is_stored_mark_behind_ ? before.mark : mark_};
  is_in_parts_ = false;
  uncommitted_bytes_ = 0;
  return Launch(std::move(transactions), std::move(flight));
}

// A transaction that is too large for memory has the first worker to itself.
Status Pipeline::SendPart() {
  if (!is_in_parts_) TRY(Send());
  is_in_parts_ = true;
  std::vector<SqlStatement> statements = StatementsFor({&present_}, uncommitted_bytes_ == 0, false);
  uncommitted_bytes_ += std::exchange(present_.bytes, 0);
  present_.writes.clear();
  present_.upstreams.clear();

  const bool commits =
      IsRetrying() && retry_.split_bytes > 0 && uncommitted_bytes_ >= retry_.split_bytes;
  if (commits) {
    statements.push_back(checkpoint_.Save(progress_->AsUnfinished()));
    uncommitted_bytes_ = 0;
  }
  std::vector<std::vector<SqlStatement>> transactions;
  transactions.push_back(std::move(statements));
  return Launch(std::move(transactions),
                {present_.transaction, present_.transaction.time, std::nullopt, commits});
}

Status Pipeline::Drain() {
  if (!is_in_parts_) TRY(Send());
  return AwaitInFlight();
}

Status Pipeline::Settle() {
  TRY(Drain());
  is_stored_mark_behind_ = is_stored_mark_behind_ || sent_.mark != mark_;
  return Drain();
}

Status Pipeline::Poll() {
  TRY(target_.waiter().Poll());
  return Collect();
}

// A worker that has failed may hold locks that the others wait for, so it ends the wait for all.
bool Pipeline::busy() const {
  return std::ranges::any_of(workers_, [](const auto& worker) { return worker->busy(); }) &&
         std::ranges::all_of(workers_, [](const auto& worker) { return worker->outcome().ok(); });
}

bool Pipeline::has_unsent() const {
  return !batch_.members.empty() || is_stored_mark_behind_ || mark_ != settled_;
}

std::optional<WallTime> Pipeline::oldest_time() const {
  if (in_flight_ && in_flight_->oldest) return in_flight_->oldest;
  if (failed_ && failed_->oldest) return failed_->oldest;
  if (!batch_.members.empty()) return batch_.members.front().transaction.time;
  return progress_ != nullptr ? std::optional(present_.transaction.time) : std::nullopt;
}

bool Pipeline::IsRetrying() const { return present_.transaction.place <= retry_.until; }

std::vector<SqlStatement> Pipeline::StatementsFor(const std::vector<Batch::Member*>& members,
                                                  bool begins, bool is_concurrent) const {
  std::vector<SqlStatement> statements;
  if (begins) {
    for (std::string& sql : target_.dialect().Begin(is_concurrent))
      statements.push_back({std::move(sql)});
  }
  // Each run of writes with one origin path follows a mark of its own.
  std::vector<Write*> run;
  std::string_view path_of_run;
  const auto end_run = [&] {
    if (run.empty()) return;
    checkpoint_.origin().MarkRows(statements, path_of_run);
    std::ranges::move(CoalesceWrites(run), std::back_inserter(statements));
    run.clear();
  };
  for (Batch::Member* member : members) {
    std::string_view path;
    auto next = member->upstreams.begin();
    for (std::size_t i = 0; i < member->writes.size(); ++i) {
      if (next != member->upstreams.end() && next->first_write == i) path = (next++)->path;
      if (path != path_of_run) end_run();
      path_of_run = path;
      run.push_back(&member->writes[i]);
    }
  }
  end_run();
  return statements;
}

Status Pipeline::Launch(std::vector<std::vector<SqlStatement>> transactions, InFlight flight) {
  TRY(AwaitInFlight());
  // The checkpoint is read on the promise that a batch has committed before the next one starts.
  BINRELAY_ASSERT(!in_flight_ && transactions.size() <= workers_.size());
  for (const std::vector<SqlStatement>& transaction : transactions) {
    for (const SqlStatement& statement : transaction) {
      if (statement.sql.size() < largest_statement_ - 1) continue;
      failed_ = std::move(flight);
      return Status(kRowTooLarge,
                    fmt::format("{}: the statement that writes the row has {} bytes, which is more "
                                "than the target accepts. Raise max_allowed_packet on the target",
                                statement.subject, statement.sql.size()));
    }
  }
  for (std::size_t worker = 0; worker < transactions.size(); ++worker) {
    workers_[worker]->StartStatements(std::move(transactions[worker]), flight.commits);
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
  for (const auto& worker : workers_) {
    if (worker->outcome().ok()) continue;
    failed_ = in_flight_;
    failed_statement_ = worker->failed_statement();
    return worker->outcome();
  }
  if (busy()) return Status::Ok();
  const InFlight done = *std::exchange(in_flight_, std::nullopt);
  if (!done.commits) return Status::Ok();
  has_committed_ = true;
  batch_limit_.OnCommit();
  if (done.reaches) on_reach_(*done.reaches);
  return Status::Ok();
}

}  // namespace binrelay
