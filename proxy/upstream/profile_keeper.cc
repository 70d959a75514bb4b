#include "proxy/upstream/profile_keeper.h"

namespace binrelay {
namespace {

constexpr Duration kRetryInterval = std::chrono::seconds(1);

}  // namespace

ProfileKeeper::ProfileKeeper(Scheduler& scheduler, StoreFolder folder, Mirror& mirror,
                             const Log& log)
    : scheduler_(scheduler),
      folder_(std::move(folder)),
      mirror_(mirror),
      attempted_(scheduler),
      wake_(scheduler),
      saver_(SaveUntilClosed()) {
  Result<SourceProfile> loaded = SourceProfile::Load(folder_);
  if (loaded.ok()) {
    saved_ = std::make_shared<const SourceProfile>(*std::move(loaded));
    mirror_.profile.Set(saved_);
  } else if (loaded.status().code() != Status::Code::kNotFound) {
    log.Warning(
        "replicas must wait until the source is reached, because its saved settings cannot be "
        "read: " +
        loaded.status().ToString());
  }
  saver_.Start();
}

void ProfileKeeper::Set(const SourceProfile& profile) {
  const auto current = mirror_.profile.Get();
  if (current != nullptr && *current == profile) return;
  mirror_.profile.Set(std::make_shared<const SourceProfile>(profile));
  mirror_.changed.Notify();
  wake_.Notify();
}

Task<Status> ProfileKeeper::SetDurably(const SourceProfile& profile) {
  Set(profile);
  while (saved_ != mirror_.profile.Get()) {
    co_await attempted_.Wait();
    CO_TRY(last_outcome_);
  }
  co_return Status::Ok();
}

Task<Status> ProfileKeeper::Close() {
  closing_ = true;
  wake_.Notify();
  co_return co_await saver_;
}

Task<Status> ProfileKeeper::SaveUntilClosed() {
  while (true) {
    const auto profile = mirror_.profile.Get();
    if (profile == saved_) {
      if (closing_) co_return Status::Ok();
      co_await wake_.Wait();
      continue;
    }
    std::function<Status()> save = [profile, folder = folder_] { return profile->Save(folder); };
    last_outcome_ = co_await RunOffLoop(scheduler_, std::move(save));
    attempted_.Notify();
    if (last_outcome_.ok()) {
      saved_ = profile;
    } else if (closing_) {
      co_return last_outcome_;
    } else {
      co_await wake_.Wait(scheduler_.Now() + kRetryInterval);
    }
  }
}

}  // namespace binrelay
