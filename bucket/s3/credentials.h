#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "base/status.h"
#include "base/time.h"

namespace binrelay::s3 {

struct Credentials {
  std::string access_key;
  std::string secret_key;
  std::string session_token;
  std::optional<WallTime> expiry;
  std::string origin;  // For messages, such as "the environment".

  friend bool operator==(const Credentials&, const Credentials&) = default;
};

// Keeps credentials, and renews them before they expire. Any thread may call it.
class CredentialCache {
 public:
  using Fetch = std::function<Result<Credentials>()>;

  explicit CredentialCache(Fetch fetch) : fetch_(std::move(fetch)) {}

  // While the present credentials last, a failure to renew them is no error, and only the thread
  // that renews them waits.
  Result<Credentials> Get(WallTime now);
  // For when the server has rejected them: the next Get() fetches again.
  void Discard(const Credentials& rejected);

 private:
  bool AreValid(WallTime now) const { return held_ && (!held_->expiry || now < *held_->expiry); }
  void Keep(Result<Credentials> fetched, WallTime now);

  const Fetch fetch_;
  std::mutex fetching_;  // Taken before `mutex_`.
  std::mutex mutex_;
  std::optional<Credentials> held_;
  WallTime renew_at_;
  std::uint64_t fetches_ = 0;
  Status last_fetch_;
};

}  // namespace binrelay::s3
