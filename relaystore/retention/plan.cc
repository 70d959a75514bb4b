#include "relaystore/retention/plan.h"

#include <algorithm>

#include "protocol/binlog/event.h"

namespace binrelay {

void PlanRetention(const RetentionPolicy& policy, WallTime now, std::uint64_t free_bytes,
                   std::vector<PurgePlan>& stores) {
  std::uint64_t stored_bytes = 0;
  for (const PurgePlan& store : stores) stored_bytes += store.view->DiskBytes();
  const auto next_closed = [now](const PurgePlan& store) {
    if (store.is_held) return WallTime::max();
    return store.files + 1 < store.view->size() ? ClosingTime(*store.view, store.files, now) : now;
  };

  while (!std::ranges::all_of(stores, &PurgePlan::is_held)) {
    PurgePlan& store = *std::ranges::min_element(stores, {}, next_closed);
    const bool is_wanted = (policy.max_age && now - next_closed(store) > *policy.max_age) ||
                           stored_bytes > policy.max_bytes.value_or(UINT64_MAX) ||
                           free_bytes < policy.min_free_bytes.value_or(0);
    if (!is_wanted) return;
    const Segment& file = *(*store.view)[store.files];
    store.is_held = file.id() >= store.need.from;
    if (store.is_held) continue;
    ++store.files;
    if (file.is_archived) continue;
    stored_bytes -= file.stored_end.value;
    free_bytes += file.stored_end.value;
  }
}

WallTime BeginningTime(const Segment& file) {
  return WallTime(std::chrono::seconds(Event(file.header->format_description(), true).timestamp()));
}

// The next file says when it was begun, which after a failover may be before this one's last
// commit. A session can set its own clock, so a time in the future does not count.
WallTime ClosingTime(const StoreView& view, std::size_t index, WallTime now) {
  std::size_t next = index + 1;
  while (next + 1 < view.size() && BeginningTime(*view[next]) > now) ++next;
  const WallTime next_begun = BeginningTime(*view[next]);
  const WallTime last_commit = view[index]->after.latest_time;
  return last_commit > now ? next_begun : std::max(next_begun, last_commit);
}

}  // namespace binrelay
