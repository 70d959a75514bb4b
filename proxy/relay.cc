#include "proxy/relay.h"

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
    mirror.changed.Ring();
  };
  show_view();
  store.Observe(show_view, [&follower = relay->follower_] {
    if (follower) follower->OnCommit();
  });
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

Task<Status> Relay::Close() {
  follower_.reset();
  const Status stored = co_await store_->Close();
  const Status saved = co_await profiles_->Close();
  co_return stored.ok() ? saved : stored;
}

}  // namespace binrelay
