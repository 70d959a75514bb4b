#include "proxy/purger.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <utility>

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
  mirror_.holds.WithOldestNeed(
      *view, [&](const Need& need) { store_.Forget(std::min(first_kept, need.from)); });
}

// The loop only drops the files from its view. Removing a large one takes too long for it.
Status Purger::PurgeBefore(SegmentId first_kept) {
  const std::lock_guard lock(purging_);
  const std::shared_ptr<const StoreView> before = mirror_.view.Get();
  const auto forgotten = std::make_shared<std::promise<void>>();
  scheduler_.Post([this, first_kept, forgotten] {
    Forget(first_kept);
    forgotten->set_value();
  });
  forgotten->get_future().wait();

  const std::shared_ptr<const StoreView> after = mirror_.view.Get();
  if (const std::size_t count = before->IndexOf((*after)[0]->id()).value_or(before->size());
      count > 0) {
    meters_.purged_files += count;
    log_.Info(fmt::format("purged the binlogs before {}", (*after)[0]->name()));
  }
  Status swept = SweepPurged(folder_, *after);
  if (!swept.ok()) ++meters_.disk_errors;
  return swept;
}

}  // namespace binrelay
