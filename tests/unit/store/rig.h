#pragma once

#include <memory>
#include <string>

#include "relaystore/read/reader.h"
#include "relaystore/store.h"
#include "tests/support/binlog_generator.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/sim_scheduler.h"
#include "tests/unit/checks.h"

namespace binrelay::test {

// A store on a simulated disk and loop, and a generated source for it to mirror. The seed draws the
// source's flavor and settings, and a frame size small enough for transactions to span frames.
class StoreRig {
 public:
  explicit StoreRig(std::uint64_t seed);
  StoreRig(std::uint64_t seed, const BinlogOptions& source_options);

  // Adds transactions to the source, which ends its file after about one in `file_one_in`.
  void Grow(std::size_t transactions, std::uint64_t file_one_in = 8);

  Status Open();
  // Like kill -9, after which the disk may also lose power.
  void Kill();
  void Close();
  // Opens, feeds all and closes.
  void Mirror();

  // Appends the source's next event, or begins its next file. False if there is neither.
  bool Feed();
  // The same as a follower would do it: it may also publish, sync, lose its connection or idle.
  bool Step();
  void FeedAll();
  void Sync();

  // What a fresh reader gets of a segment, from the magic up to the end or the first error.
  Status Read(const Segment& segment, std::string& bytes) const;
  // The source's own account of everything before `place`.
  TransactionSummary SummaryAt(Place place) const;
  Place SourceEnd() const;
  // Checks that the view is a prefix of the source, ends between transactions and counts those.
  void ExpectPrefix(const StoreView& view) const;
  // Checks that the folder holds all of the source, and passes verification.
  void ExpectComplete() const;

  Random random;
  BinlogGenerator source;
  MemoryFileSystem disk;
  StoreFolder folder{disk, "data/source"};
  StoreOptions options;
  SimClock clock;
  std::unique_ptr<SimScheduler> scheduler;
  std::unique_ptr<Store> store;
};

inline Place StartOf(const GeneratedTransaction& transaction) {
  return {SegmentId{transaction.file + 1}, transaction.start};
}
inline Place EndOf(const GeneratedTransaction& transaction) {
  return {SegmentId{transaction.file + 1}, transaction.end()};
}

}  // namespace binrelay::test
