#include "bucket/s3/credentials.h"

#include <algorithm>

namespace binrelay::s3 {
namespace {

// An instance's role has its next credentials ready this long before the present ones expire.
constexpr Duration kRenewalMargin = std::chrono::minutes(5);

}  // namespace

Result<Credentials> CredentialCache::Get(WallTime now) {
  std::unique_lock lock(mutex_);
  if (AreValid(now)) {
    if (now < renew_at_) return *held_;
    renew_at_ = *held_->expiry;  // Other threads go on with these meanwhile.
  }
  const std::uint64_t fetches = fetches_;
  lock.unlock();
  const std::scoped_lock fetching(fetching_);
  lock.lock();
  // Threads that waited for a fetch share its outcome.
  if (fetches_ == fetches || (!held_ && last_fetch_.ok())) {
    lock.unlock();
    Result<Credentials> fetched = fetch_();
    lock.lock();
    Keep(std::move(fetched), now);
  }
  // Fresh credentials are tried even if they look expired, as our clock may be wrong.
  if (last_fetch_.ok() || AreValid(now)) return *held_;
  return last_fetch_;
}

void CredentialCache::Keep(Result<Credentials> fetched, WallTime now) {
  ++fetches_;
  last_fetch_ = fetched.status();
  if (fetched.ok()) held_ = *std::move(fetched);
  renew_at_ = WallTime::max();
  if (held_ && held_->expiry) {
    // Close to the end, each try comes after half of the time that is left.
    renew_at_ = *held_->expiry - std::min(kRenewalMargin, (*held_->expiry - now) / 2);
  }
}

void CredentialCache::Discard(const Credentials& rejected) {
  const std::scoped_lock lock(mutex_);
  if (held_ == rejected) held_.reset();
}

}  // namespace binrelay::s3
