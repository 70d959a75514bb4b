#include "relaystore/import/store_builder.h"

#include "relaystore/verify.h"
#include "relaystore/write/tail.h"

namespace binrelay {
namespace {

constexpr std::size_t kCommitBytes = std::size_t{16} << 20;

// Stands for the purged file before `first`.
Segment Predecessor(const Segment& first) {
  SegmentHeader header = *first.header;
  --header.id.value;
  return {.header = std::make_shared<const SegmentHeader>(std::move(header)),
          .end = first.end,
          .after = first.header->before,
          .stored_end = first.stored_end};
}

// The tail starts with the file before the new store's first, which it will close and never write.
// Stored files keep their numbers and headers, by which an archive knows them. With files in front
// of them, all are numbered on from the last tombstone.
StoreView Beginning(const StoreView& old, const ImportPlan& plan) {
  Segment purged;
  if (!old.empty() && plan.entries.front().file.name == old[0]->name()) {
    if (old[0]->id() == SegmentId{1}) return {};
    purged = Predecessor(*old[0]);
  } else {
    if (old.purged_ends->empty()) return {};
    purged = *old.purged_ends->back();
    purged.after.prepared_xa.clear();
  }
  purged.sealed = std::make_shared<const Frames>();
  return {.live = std::make_shared<const Segment>(std::move(purged))};
}

class StoreBuilder {
 public:
  StoreBuilder(const StoreFolder& folder, const StoreView& old, const ImportPlan& plan)
      : tail_(Beginning(old, plan), kDefaultFrameBytes),
        disk_(folder),
        unlogged_(old.unlogged),
        starts_with_purged_(!tail_.empty()) {}

  Status Add(const ImportPlan::Entry& entry) {
    TRY_ASSIGN(BinlogReader reader, BinlogReader::Open(entry.file));
    TRY(tail_.BeginFile(entry.epoch, entry.file.name, reader.head()));
    if (std::exchange(starts_with_purged_, false)) {
      tail_.Absorb(tail_.PrepareCommit(), {.segments = {{}}});
    }
    TRY(Flush());
    for (FilePos flushed; reader.offset() < entry.end;) {
      TRY_ASSIGN(const std::optional<Event> event, reader.Next());
      if (!event) break;
      TRY(tail_.Append(*event));
      if (reader.offset() - flushed < kCommitBytes) continue;
      flushed = reader.offset();
      TRY(Flush());
    }
    if (reader.offset() == entry.end) return Status::Ok();
    return Status::Corrupt("the file has changed since it was first read; run the import again");
  }

  Status Finish() {
    tail_.FinishFrame();
    return Flush();
  }

 private:
  Status Flush() {
    Commit commit = tail_.PrepareCommit();
    commit.journal.unlogged = unlogged_;
    const CommitResult result = disk_.Write(commit);
    tail_.Absorb(commit, result);
    return result.status;
  }

  Tail tail_;
  DiskWriter disk_;
  GtidSet unlogged_;
  bool starts_with_purged_;
};

Status Verify(const StoreFolder& folder, const ImportPlan& plan) {
  TRY_ASSIGN(const Verification report, VerifyStore(folder));
  if (!report.faults.empty()) return report.faults.front();
  bool is_whole = report.view.size() == plan.entries.size();
  for (std::size_t i = 0; is_whole && i < plan.entries.size(); ++i) {
    is_whole = report.view[i]->end == plan.entries[i].end;
  }
  return is_whole ? Status::Ok()
                  : Status::Corrupt(
                        "the binlog files in it differ in number or length from those that were "
                        "imported");
}

}  // namespace

Status BuildStore(const StoreFolder& folder, const ImportPlan& plan, const StoreView& old) {
  StoreBuilder builder(folder, old, plan);
  for (const ImportPlan::Entry& entry : plan.entries) TRY(builder.Add(entry).In(entry.file.label));
  TRY(builder.Finish());
  return Verify(folder, plan).In("the new store fails its check");
}

}  // namespace binrelay
