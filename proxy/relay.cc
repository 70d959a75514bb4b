#include "proxy/relay.h"

namespace binrelay {

Result<std::unique_ptr<Relay>> Relay::Open(const RelayOptions& options, const StoreFolder& folder,
                                           Runtime runtime, const Log& log) {
  auto relay = std::make_unique<Relay>();
  TRY_ASSIGN(relay->store_, Store::Open(folder, options.store, runtime.scheduler, log));
  TRY_ASSIGN(const Identity identity, Identity::LoadOrCreate(folder));
  relay->info_ = {.name = options.name,
                  .identity = {options.server_id.value_or(identity.server_id),
                               options.server_uuid.value_or(identity.uuid)},
                  .source = options.source,
                  .listen = options.listen,
                  .assumed_epoch = options.assumed_epoch,
                  .started = runtime.scheduler.WallNow()};
  Mirror& mirror = relay->mirror_;
  mirror.reader = std::make_shared<StoreReader>(folder, options.cache_bytes);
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
  relay->purger_.emplace(store, runtime.scheduler, folder, mirror, relay->meters_, log);
  ProfileKeeper& profiles = relay->profiles_.emplace(runtime.scheduler, folder, mirror, log);
  relay->follower_.emplace(FollowContext{runtime, options.follow, folder, store, relay->info_,
                                         mirror, relay->clients_, relay->meters_, profiles, log});
  return relay;
}

void Relay::OnCommit() {
  meters_.sealed_bytes += store_->last_cost().sealed_bytes;
  meters_.syncs.Add(store_->last_cost().time);
  if (!store_->failure().ok()) ++meters_.disk_errors;
  if (follower_) follower_->OnCommit();
}

Task<Status> Relay::Close() {
  follower_.reset();
  const Status stored = co_await store_->Close();
  const Status saved = co_await profiles_->Close();
  co_return stored.ok() ? saved : stored;
}

}  // namespace binrelay
