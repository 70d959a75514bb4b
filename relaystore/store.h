#pragma once

#include <functional>
#include <memory>

#include "base/log.h"
#include "base/scheduler.h"
#include "relaystore/store_folder.h"
#include "relaystore/view.h"
#include "relaystore/write/tail.h"

namespace binrelay {

struct StoreOptions {
  std::size_t frame_bytes = kDefaultFrameBytes;
  std::size_t max_backlog_bytes = std::size_t{16} << 20;
  // The longest that a whole transaction waits for a sync that nobody asked for.
  Duration sync_interval = std::chrono::milliseconds(100);
  Duration retry_interval = std::chrono::seconds(1);
};

// One source's mirror, for its one writer: takes events, publishes views of the whole transactions,
// and makes those durable by group commit. Call it from the scheduler's loop only.
class Store {
 public:
  // Recovers the folder, or creates it. Blocks, so call it before the loop runs. The caller must
  // hold the data folder's lock.
  static Result<std::unique_ptr<Store>> Open(const StoreFolder& folder, const StoreOptions& options,
                                             Scheduler& scheduler, const Log& log);

  Store(const StoreFolder& folder, const StoreView& recovered, const StoreOptions& options,
        Scheduler& scheduler, Log log);

  std::shared_ptr<const StoreView> view() const { return view_; }

  // Where the writer appends. Nobody sees its changes before Publish().
  Tail& tail() { return tail_; }
  void Publish();

  // Asks for a sync without delay. One sync covers all that is published when it starts.
  void RequestSync();
  // Everything before this place survives power loss.
  Place durable() const { return durable_place_; }
  bool IsDurable() const { return committed_version_ == version_; }
  // Whether the writer should pause, to let the disk catch up.
  bool IsCongested() { return tail_.BacklogBytes() >= options_.max_backlog_bytes; }
  // Not OK while the disk fails. The store keeps trying, and keeps serving what it has.
  const Status& failure() const { return failure_; }

  // Leaves the files before `first_kept` out of all later views, as far as newer ones are durable.
  // SweepPurged() then removes them from the disk.
  void Forget(SegmentId first_kept);
  // Has later views read the files before `first_local` from the archive, which must have them.
  // SweepArchived() then removes them from the disk.
  void MarkArchived(SegmentId first_local);

  struct CommitCost {
    Duration time{0};
    std::uint64_t sealed_bytes = 0;
  };
  // Of the last attempt to commit.
  const CommitCost& last_cost() const { return last_cost_; }

  // `on_view` is called after each new view, `on_commit` after each attempt to commit.
  void Observe(std::function<void()> on_view, std::function<void()> on_commit);

  // Seals everything whole and syncs it. The store is not written to afterwards.
  Task<Status> Close();

 private:
  struct Attempt {
    Instant started;
    Commit commit;
    std::uint64_t version = 0;
    Place end;
    Coordinates coordinates;
    CommitResult result;
  };

  Task<Status> CommitUntilClosed();
  Instant NextCommitTime();
  std::shared_ptr<Attempt> Prepare();
  void Finish(const Attempt& attempt);
  void SetView();

  StoreOptions options_;
  Scheduler& scheduler_;
  Log log_;
  Tail tail_;
  std::shared_ptr<DiskWriter> disk_;
  std::shared_ptr<const StoreView> view_;
  std::function<void()> on_view_ = [] {};
  std::function<void()> on_commit_ = [] {};

  std::uint64_t version_ = 0;  // Counts published changes.
  std::uint64_t committed_version_ = 0;
  Place durable_place_;
  SegmentId journals_segment_;  // Known also if a full disk has let nothing commit yet.
  std::shared_ptr<const Coordinates> durable_;
  Instant commit_by_ = kNever;
  Status failure_;
  CommitCost last_cost_;
  bool closing_ = false;

  Signal wake_;
  Task<Status> committer_;
};

}  // namespace binrelay
