#include "apply/migrate/copy/range_copier.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::uint64_t kMostRowsInPart = 50'000;

// Under a limit, all workers together read half a second's rows at once.
std::uint64_t RowsInPart(std::size_t workers, std::uint64_t rate) {
  return rate == 0 ? kMostRowsInPart
                   : std::clamp<std::uint64_t>(rate / (2 * workers), 1, kMostRowsInPart);
}

KeyValues KeyValuesOf(const Row& row) {
  KeyValues values;
  for (const Cell& cell : row) values.push_back(cell.value_or(""));
  return values;
}

Status SleepUntil(Waiter& waiter, Instant end) {
  return waiter.Until([] { return false; }, end);
}

}  // namespace

RangeCopier::RangeCopier(std::size_t workers, std::uint64_t rate, bool is_under_lock)
    : rate_(rate), rows_in_part_(RowsInPart(workers, rate)), is_under_lock_(is_under_lock) {}

void RangeCopier::Add(CopyJob& job) {
  const std::vector<KeyRange>& ranges = job.record.remaining;
  for (std::size_t i = 0; i < ranges.size(); ++i) parts_.push_back({&job, i + 1, ranges[i]});
  last_number_ = std::max<std::uint64_t>(last_number_, ranges.size());
}

Status RangeCopier::Work(SourceReader& reader, BulkWriter& writer) {
  while (true) {
    TRY_ASSIGN(std::optional<Part> part, Take(writer.target().waiter()));
    if (!part) return Status::Ok();
    Status outcome = part->may_be_cut() ? Cut(*part, reader, writer) : Status::Ok();
    if (outcome.ok()) outcome = Copy(*part, reader, writer);
    if (outcome.ok()) continue;

    CopyJob& job = *part->job;
    const std::lock_guard lock(mutex_);
    if (job.outcome.ok() && !writer.target().waiter().cancelled()) job.outcome = outcome;
    return job.is_dropped || MayComeFromDdl(outcome) ? Status::Ok() : outcome;
  }
}

Result<std::optional<RangeCopier::Part>> RangeCopier::Take(Waiter& waiter) {
  constexpr Duration kGlance = std::chrono::milliseconds(2);
  while (true) {
    {
      const std::lock_guard lock(mutex_);
      while (!parts_.empty()) {
        Part part = std::move(parts_.front());
        parts_.pop_front();
        if (!part.job->outcome.ok() || part.job->is_dropped) continue;
        cutting_ += part.may_be_cut() ? 1U : 0U;
        return part;
      }
      if (cutting_ == 0) return std::nullopt;
    }
    TRY(SleepUntil(waiter, waiter.loop().Now() + kGlance));
  }
}

Status RangeCopier::Cut(Part& part, SourceReader& reader, BulkWriter& writer) {
  Result<std::optional<Part>> tail = CutOffTail(part, reader, writer);
  const std::lock_guard lock(mutex_);
  --cutting_;
  if (tail.ok() && *tail) parts_.push_front(std::move(**tail));
  return tail.status();
}

Result<std::optional<RangeCopier::Part>> RangeCopier::CutOffTail(Part& part, SourceReader& reader,
                                                                 BulkWriter& writer) {
  const CopyJob& job = *part.job;
  TRY_ASSIGN(const std::string condition, job.order->Condition(part.range));
  TRY_ASSIGN(const ResultSet last,
             reader.session().Query(
                 fmt::format("SELECT {} FROM {} WHERE {}{} LIMIT {}, 1",
                             Join(job.order->Selections(), ","), QuoteName(job.record.table),
                             condition, job.order->OrderBy(), rows_in_part_ - 1),
                 kEndlessPatience));
  if (last.rows.empty()) return std::nullopt;
  part.range.through = KeyValuesOf(last.rows.front());
  Part tail{part.job, 0, {.after = part.range.through}};
  {
    const std::lock_guard lock(mutex_);
    tail.number = ++last_number_;
  }
  TRY(writer.Commit(
      {job.ledger.Advance(part.number, 0, part.range), job.ledger.Add(tail.number, tail.range)}));
  TRY(writer.Finish());
  return tail;
}

Status RangeCopier::Copy(const Part& part, SourceReader& reader, BulkWriter& writer) {
  CopyJob& job = *part.job;
  Waiter& waiter = writer.target().waiter();
  std::string condition = "TRUE";
  ExtraColumns key;
  if (job.order) {
    TRY_ASSIGN(condition, job.order->Condition(part.range));
    condition += job.order->OrderBy();
    key.selections = job.order->Selections();
  }
  Instant due = waiter.loop().Now();
  const auto commit = [&](std::vector<SqlStatement> statements, std::uint64_t rows) {
    if (rate_ > 0) TRY(SleepUntil(waiter, std::exchange(due, Charge(rows, waiter.loop().Now()))));
    const KeyRange rest{KeyValuesOf(key.last), part.range.through};
    statements.insert(statements.begin(), job.ledger.Advance(part.number, rows, rest));
    job.new_rows += rows;
    return writer.Commit(std::move(statements));
  };
  TRY(ReadAsInserts(reader, job.copy, condition, writer.target(), commit, &key));
  // That frees the table's metadata lock, for which DDL on the source would wait.
  if (!is_under_lock_) TRY(reader.session().Execute("ROLLBACK TO SAVEPOINT begun"));
  TRY(writer.Commit({job.ledger.Advance(part.number, 0, std::nullopt)}));
  TRY(writer.Finish());
  return SleepUntil(waiter, due);
}

Instant RangeCopier::Charge(std::uint64_t rows, Instant now) {
  const std::lock_guard lock(mutex_);
  const Duration cost(static_cast<Duration::rep>(rows * 1'000'000 / rate_));
  return paid_until_ = std::max(paid_until_, now) + cost;
}

}  // namespace binrelay
