#include "proxy/relay.h"

#include <fmt/format.h>
#include <future>

#include "relaystore/retention/sweep.h"

namespace binrelay {

Result<std::unique_ptr<Relay>> Relay::Open(const RelayOptions& options, const StoreFolder& folder,
                                           Runtime runtime, const Log& log) {
  auto relay = std::make_unique<Relay>();
  TRY_ASSIGN(relay->store_, Store::Open(folder, options.store, runtime.scheduler, log));
  TRY_ASSIGN(const Identity identity, Identity::LoadOrCreate(folder));
  relay->Describe(options, folder, identity);
  Mirror& mirror = relay->mirror_;
  mirror.started = runtime.scheduler.WallNow();
  Store& store = *relay->store_;

  const auto show_view = [&mirror, &store] {
    const std::shared_ptr<const StoreView> view = store.view();
    // If a crash undid an epoch, the positions read from it would mean the older one's bytes.
    if (view->durable != nullptr && view->durable->epoch != view->live->epoch().number) return;
    mirror.view.Set(view);
    mirror.changed.Notify();
  };
  show_view();
  store.Observe(show_view, [&self = *relay] { self.OnCommit(); });
  mirror.purge_before = [&self = *relay, runtime, folder, log](SegmentId first_kept) {
    return self.PurgeBefore(first_kept, runtime.scheduler, folder, log);
  };
  ProfileKeeper& profiles = relay->profiles_.emplace(runtime.scheduler, folder, mirror, log);
  relay->follower_.emplace(
      FollowContext{runtime, options.follow, folder, store, mirror, profiles, log});
  return relay;
}

void Relay::Describe(const RelayOptions& options, const StoreFolder& folder, Identity identity) {
  mirror_.name = options.name;
  mirror_.identity = {options.server_id.value_or(identity.server_id),
                      options.server_uuid.value_or(identity.uuid)};
  mirror_.source = options.source;
  mirror_.listen = options.listen;
  mirror_.assumed_epoch = options.assumed_epoch;
  mirror_.reader = std::make_shared<StoreReader>(folder, options.cache_bytes);
}

void Relay::OnCommit() {
  mirror_.meters.sealed_bytes += store_->last_cost().sealed_bytes;
  mirror_.meters.syncs.Add(store_->last_cost().time);
  if (!store_->failure().ok()) ++mirror_.meters.disk_errors;
  if (follower_) follower_->OnCommit();
}

void Relay::Forget(SegmentId first_kept) {
  const std::shared_ptr<const StoreView> view = store_->view();
  if (view->empty()) return;
  mirror_.holds.WithOldestNeed(
      *view, [&](const Need& need) { store_->Forget(std::min(first_kept, need.from)); });
}

// The loop only drops the files from its view. Removing a large one takes too long for it.
Status Relay::PurgeBefore(SegmentId first_kept, Scheduler& scheduler, const StoreFolder& folder,
                          const Log& log) {
  const std::lock_guard lock(purging_);
  const std::shared_ptr<const StoreView> before = mirror_.view.Get();
  const auto forgotten = std::make_shared<std::promise<void>>();
  scheduler.Post([this, first_kept, forgotten] {
    Forget(first_kept);
    forgotten->set_value();
  });
  forgotten->get_future().wait();

  const std::shared_ptr<const StoreView> after = mirror_.view.Get();
  if (const std::size_t count = before->IndexOf((*after)[0]->id()).value_or(before->size());
      count > 0) {
    mirror_.meters.purged_files += count;
    log.Info(fmt::format("purged the binlogs before {}", (*after)[0]->name()));
  }
  Status swept = SweepPurged(folder, *after);
  if (!swept.ok()) ++mirror_.meters.disk_errors;
  return swept;
}

Task<Status> Relay::Close() {
  follower_.reset();
  const Status stored = co_await store_->Close();
  const Status saved = co_await profiles_->Close();
  co_return stored.ok() ? saved : stored;
}

}  // namespace binrelay
