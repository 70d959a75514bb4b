#include "proxy/purger.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <utility>

#include "protocol/wire/server_errors.h"
#include "relaystore/retention/sweep.h"

namespace binrelay {

Purger::Purger(Store& store, Scheduler& scheduler, StoreFolder folder, const Mirror& mirror,
               Meters& meters, Log log)
    : store_(store),
      scheduler_(scheduler),
      folder_(std::move(folder)),
      mirror_(mirror),
      meters_(meters),
      log_(std::move(log)) {}

void Purger::Forget(SegmentId first_kept) {
  const std::shared_ptr<const StoreView> view = store_.view();
  if (view->empty()) return;
  const std::shared_ptr<const ArchiveCover> archive = cover();
  const SegmentId first_served = archive ? std::min(first_kept, archive->first) : first_kept;
  mirror_.holds.WithOldestNeed(
      *view, [&](const Need& need) { store_.Forget(std::min(first_served, need.from)); });
  if (archive == nullptr) return;
  const std::shared_ptr<const StoreView> rest = store_.view();
  if ((*rest)[rest->FirstLocal()]->id() >= archive->first)
    store_.MarkArchived(std::min(first_kept, archive->end));
}

// The loop only drops the files from its view. Removing a large one takes too long for it.
Status Purger::PurgeBefore(SegmentId first_kept) {
  const std::lock_guard lock(purging_);
  before_purge_(first_kept);
  const std::shared_ptr<const StoreView> before = mirror_.view.Get();
  const auto forgotten = std::make_shared<std::promise<void>>();
  scheduler_.Post([this, first_kept, forgotten] {
    Forget(first_kept);
    forgotten->set_value();
  });
  forgotten->get_future().wait();

  const std::shared_ptr<const StoreView> after = mirror_.view.Get();
  const Segment& first_local = *(*after)[after->FirstLocal()];
  const std::size_t count =
      before->IndexOf(first_local.id()).value_or(before->size()) - before->FirstLocal();
  meters_.purged_files += count;
  if (count > 0) {
    log_.Info(
        fmt::format("purged the binlogs before {}{}", first_local.name(),
                    after->FirstLocal() > 0 ? " from the disk; the archive serves them" : ""));
  }
  Status swept = SweepPurged(folder_, *after);
  if (swept.ok()) swept = SweepArchived(folder_, *after);
  if (!swept.ok()) ++meters_.disk_errors;
  return swept;
}

Status Purger::PurgeAllBefore(SegmentId first_kept) {
  TRY(PurgeBefore(first_kept));
  const std::shared_ptr<const StoreView> view = mirror_.view.Get();
  const Segment& oldest = *(*view)[view->FirstLocal()];
  if (oldest.id() >= first_kept) return Status::Ok();
  const std::shared_ptr<const ArchiveCover> archive = cover();
  const Need need = archive && archive->first <= oldest.id()
                        ? Need{archive->end, "the archive, which does not have it yet"}
                        : mirror_.holds.OldestNeed(*view);
  return Status::Server(
      er::kBinlogInUse,
      fmt::format("The binlogs before {0} are purged, but {0} is kept {1}", oldest.name(),
                  need.from <= oldest.id() ? "for " + need.by : "until newer files are on disk"));
}

}  // namespace binrelay
