#include "relaystore/store.h"

#include <algorithm>

#include "relaystore/format/index_file.h"
#include "relaystore/recovery.h"
#include "relaystore/retention/sweep.h"

namespace binrelay {
namespace {

// Segments past the live one were begun but never committed.
Status RemoveUncommitted(const StoreFolder& folder, const StoreView& view) {
  TRY_ASSIGN(const auto ids, folder.ListSegments());
  for (const SegmentId id : ids) {
    if (!view.empty() && id < view.live->id()) continue;
    TRY(folder.fs().Remove(folder.IndexPath(id)));
    TRY(folder.fs().Remove(folder.StubPath(id)));
    if (view.empty() || id > view.live->id()) TRY(folder.fs().Remove(folder.SegmentPath(id)));
  }
  return folder.fs().SyncFolder(folder.SegmentsPath());
}

// Recovery keeps a closed segment's frames in memory only where it had to find them itself.
void RewriteLostIndexes(const StoreFolder& folder, const StoreView& view, const Log& log) {
  for (const auto& segment : *view.older) {
    if (segment->sealed == nullptr) continue;
    const Status written = WriteIndexFile(folder, *segment);
    log.Warning(written.ok() ? "rebuilt the index of " + segment->name() : written.ToString());
  }
}

std::uint64_t SealedBytes(const CommitResult& result) {
  std::uint64_t bytes = 0;
  for (const CommitResult::Written& segment : result.segments) {
    for (const auto& frame : segment.frames) bytes += frame->body_bytes;
  }
  return bytes;
}

}  // namespace

Result<std::unique_ptr<Store>> Store::Open(const StoreFolder& folder, const StoreOptions& options,
                                           Scheduler& scheduler, const Log& log) {
  TRY(folder.fs().MakeFolder(folder.SegmentsPath()));
  TRY_ASSIGN(const RecoveredStore recovered, RecoverStore(folder));
  for (const Status& loss : recovered.losses)
    log.Warning("working around damage in the data folder: " + loss.ToString());
  TRY(RemoveUncommitted(folder, recovered.view));
  TRY(folder.fs().SyncFolder(folder.path()));  // So that no older journal can come back.
  TRY(RemovePurged(folder, recovered.view));
  TRY(SweepArchived(folder, recovered.view));
  RewriteLostIndexes(folder, recovered.view, log);
  return std::make_unique<Store>(folder, recovered.view, options, scheduler, log);
}

Store::Store(const StoreFolder& folder, const StoreView& recovered, const StoreOptions& options,
             Scheduler& scheduler, Log log)
    : options_(options),
      scheduler_(scheduler),
      log_(std::move(log)),
      tail_(recovered, options.frame_bytes),
      disk_(std::make_shared<DiskWriter>(folder)),
      wake_(scheduler),
      committer_(CommitUntilClosed()) {
  SetView();
  if (!tail_.empty()) {
    journals_segment_ = tail_.end().segment;
    // After kill -9, what was recovered may be only in the kernel's cache.
    ++version_;
    const auto attempt = Prepare();
    attempt->result = disk_->Write(attempt->commit);
    Finish(*attempt);
  }
  committer_.Start();
}

void Store::Publish() {
  if (tail_.empty()) return;
  const auto shown = view();
  if (shown->empty() || shown->EndPlace() != tail_.end() || shown->unlogged != tail_.unlogged()) {
    ++version_;
    SetView();
    if (commit_by_ == kNever) {
      commit_by_ = scheduler_.Now() + options_.sync_interval;
      wake_.Notify();
    }
  }
  if (tail_.HasFileWork()) wake_.Notify();
}

void Store::RequestSync() {
  // With nothing waiting, all is durable or is part of the commit under way.
  if (commit_by_ == kNever || !failure_.ok()) return;
  commit_by_ = Instant::min();
  wake_.Notify();
}

void Store::Forget(SegmentId first_kept) {
  // Until a new epoch is durable, readers are not shown newer views.
  if (durable_ != nullptr && durable_->epoch != tail_.live().epoch.number) return;
  Publish();
  first_kept = std::min(first_kept, journals_segment_);
  // A needless new view would keep whoever waits for one from ever running the loop.
  if (view_->empty() || (*view_)[0]->id() >= first_kept) return;
  tail_.Forget(first_kept);
  SetView();
  // Recovery starts from the journal's file.
  BINRELAY_ASSERT(view_->IndexOf(journals_segment_).has_value());
}

void Store::MarkArchived(SegmentId first_local) {
  Publish();
  if (tail_.MarkArchived(std::min(first_local, journals_segment_))) SetView();
}

void Store::Observe(std::function<void()> on_view, std::function<void()> on_commit) {
  on_view_ = std::move(on_view);
  on_commit_ = std::move(on_commit);
}

Task<Status> Store::Close() {
  tail_.DropUnfinished();
  tail_.FinishFrame();
  Publish();
  closing_ = true;
  wake_.Notify();
  co_return co_await committer_;
}

Task<Status> Store::CommitUntilClosed() {
  while (true) {
    while (!closing_ && scheduler_.Now() < NextCommitTime()) co_await wake_.Wait(NextCommitTime());
    const bool is_last = closing_;
    if (tail_.empty()) co_return Status::Ok();
    const auto attempt = Prepare();
    std::function<CommitResult()> write = [disk = disk_, attempt] {
      return disk->Write(attempt->commit);
    };
    attempt->result = co_await RunOffLoop(scheduler_, std::move(write));
    Finish(*attempt);
    if (is_last) co_return failure_;
  }
}

Instant Store::NextCommitTime() {
  return failure_.ok() && tail_.HasFileWork() ? Instant::min() : commit_by_;
}

std::shared_ptr<Store::Attempt> Store::Prepare() {
  Publish();
  commit_by_ = kNever;
  return std::make_shared<Attempt>(Attempt{.started = scheduler_.Now(),
                                           .commit = tail_.PrepareCommit(),
                                           .version = version_,
                                           .end = tail_.end(),
                                           .coordinates = view()->End()});
}

void Store::Finish(const Attempt& attempt) {
  tail_.Absorb(attempt.commit, attempt.result);
  const Status& outcome = attempt.result.status;
  if (outcome.ok()) {
    // What was acknowledged as durable stays so.
    BINRELAY_ASSERT(durable_place_ <= attempt.end);
    if (!failure_.ok()) log_.Info("the disk accepts writes again");
    committed_version_ = attempt.version;
    durable_place_ = attempt.end;
    journals_segment_ = attempt.end.segment;
    durable_ = std::make_shared<const Coordinates>(attempt.coordinates);
  } else {
    commit_by_ = scheduler_.Now() + options_.retry_interval;
  }
  failure_ = outcome;
  last_cost_ = {scheduler_.Now() - attempt.started, SealedBytes(attempt.result)};
  Publish();
  SetView();
  on_commit_();
}

void Store::SetView() {
  StoreView view = tail_.View();
  view.durable = durable_;
  view.durable_end = durable_place_;
  // Readers may have been sent all of the last view, so the store only grows at its end.
  BINRELAY_ASSERT(view_ == nullptr || view_->empty() || view_->EndPlace() <= view.EndPlace());
  view_ = std::make_shared<const StoreView>(std::move(view));
  on_view_();
}

}  // namespace binrelay
