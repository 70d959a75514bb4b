#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "apply/migrate/copy/copy_job.h"

namespace binrelay {

// Hands the jobs' remaining ranges to workers. One that is open at its end is cut as it is taken,
// so a large table keeps all workers busy. Thread-safe.
class RangeCopier {
 public:
  // `rate` is in rows a second, or 0 for no limit. Under a table lock, reads are in no transaction.
  RangeCopier(std::size_t workers, std::uint64_t rate, bool is_under_lock);

  // Before any worker starts.
  void Add(CopyJob& job);
  // One worker's share. An error that concerns only one job becomes that job's outcome, and ends
  // this worker, whose sessions are then of no further use.
  Status Work(SourceReader& reader, BulkWriter& writer);

 private:
  struct Part {
    CopyJob* job;
    std::uint64_t number;
    KeyRange range;

    bool may_be_cut() const { return job->order && range.through.empty(); }
  };

  Result<std::optional<Part>> Take(Waiter& waiter);
  Status Cut(Part& part, SourceReader& reader, BulkWriter& writer);
  Result<std::optional<Part>> CutOffTail(Part& part, SourceReader& reader, BulkWriter& writer);
  Status Copy(const Part& part, SourceReader& reader, BulkWriter& writer);
  // When a worker that has just read that many rows may read on.
  Instant Charge(std::uint64_t rows, Instant now);

  const std::uint64_t rate_;
  const std::uint64_t rows_in_part_;
  const bool is_under_lock_;
  std::mutex mutex_;
  std::deque<Part> parts_;
  std::size_t cutting_ = 0;  // Workers that may put a part back.
  std::uint64_t last_number_ = 0;
  Instant paid_until_;
};

}  // namespace binrelay
