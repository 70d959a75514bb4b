#pragma once

#include <optional>
#include <vector>

#include "relaystore/retention/holds.h"

namespace binrelay {

// The sizes are about all sources together.
struct RetentionPolicy {
  std::optional<Duration> max_age;
  std::optional<std::uint64_t> max_bytes;
  std::optional<std::uint64_t> min_free_bytes;
  // How long a reader that has left is waited for. A replica retries once a minute by default.
  Duration reconnect_grace = std::chrono::minutes(3);
};

// One store, as far as it is to be purged.
struct PurgePlan {
  std::shared_ptr<const StoreView> view;  // Not empty.
  Need need;

  std::size_t files = 0;  // To go, from the oldest on.
  bool is_held = false;   // Whether the policy wants more, and `need` is in the way.
};

// Fills in what is to go: the oldest files of all stores first, until the policy is met.
void PlanRetention(const RetentionPolicy& policy, WallTime now, std::uint64_t free_bytes,
                   std::vector<PurgePlan>& stores);

// When the source began the file, to the second.
WallTime BeginningTime(const Segment& file);
// When the source stopped writing to `view[index]`, which must not be the last.
WallTime ClosingTime(const StoreView& view, std::size_t index, WallTime now);

}  // namespace binrelay
