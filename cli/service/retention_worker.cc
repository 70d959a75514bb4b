#include "cli/service/retention_worker.h"

#include <fmt/format.h>
#include <sys/statvfs.h>

#include "base/thread_name.h"

namespace binrelay {

RetentionWorker::RetentionWorker(std::string data_dir)
    : data_dir_(std::move(data_dir)), thread_([this] { Run(); }) {}

RetentionWorker::~RetentionWorker() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void RetentionWorker::SetPolicy(const RetentionPolicy& policy) {
  const std::lock_guard lock(mutex_);
  policy_ = policy;
  changed_.notify_one();
}

void RetentionWorker::Add(Source source) {
  const std::lock_guard lock(mutex_);
  sources_.push_back({std::move(source),
                      {{SegmentId(), {"any consumer that was reading before the relay's start"}}}});
}

void RetentionWorker::Remove(const Mirror& mirror) {
  const std::lock_guard lock(mutex_);
  sources_.remove_if([&mirror](const Kept& source) { return &source.mirror == &mirror; });
}

void RetentionWorker::Run() {
  NameThisThread("retention");
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    Enforce();
    changed_.wait_for(lock, std::chrono::seconds(1));
  }
}

void RetentionWorker::Enforce() {
  const std::uint64_t free_bytes = FreeBytes(data_dir_).value_or(UINT64_MAX / 2);
  const bool can_wait = free_bytes >= policy_.min_free_bytes.value_or(0);
  std::vector<PurgePlan> plans;
  std::vector<const Source*> owners;
  for (Kept& source : sources_) {
    const std::shared_ptr<const StoreView> view = source.mirror.view.Get();
    if (view->empty()) continue;
    // In this order, a reader that is just leaving is in one of the two.
    const Need present = source.mirror.holds.OldestNeed(*view);
    const std::optional<Need> departed = OldestDepartedNeed(source);
    plans.push_back(BeginPlan(
        source, view, can_wait && departed && departed->from < present.from ? *departed : present));
    owners.push_back(&source);
  }
  PlanRetention(policy_, WallClockNow(), free_bytes, plans);
  for (std::size_t i = 0; i < plans.size(); ++i) Purge(*owners[i], plans[i]);
}

// Readers can do with the archive, so their needs then bound its expiry, and not the local copy.
PurgePlan RetentionWorker::BeginPlan(const Source& source, std::shared_ptr<const StoreView> view,
                                     const Need& need) {
  ArchiveWorker* const archive = source.archive;
  if (archive == nullptr) return {std::move(view), need};
  archive->SetFirstNeeded(need.from);
  const ArchiveCover cover = *source.purger.cover();
  const std::size_t archived = view->FirstLocal();
  if (need.from < cover.first && (*view)[archived]->id() < cover.first)
    return {std::move(view), need, archived};
  const bool has_all_closed = cover.end >= view->live->id();
  const char* const holder = has_all_closed ? "the source, which is still writing it"
                                            : "the archive, which does not have it yet";
  return {std::move(view), {cover.end, holder}, archived};
}

std::optional<Need> RetentionWorker::OldestDepartedNeed(Kept& source) const {
  std::map<SegmentId, Departure>& departures = source.departures;
  if (const auto ended = source.mirror.holds.TakeEnded()) departures[ended->from] = {ended->by};
  const auto oldest_awaited = std::chrono::steady_clock::now() - policy_.reconnect_grace;
  std::erase_if(departures,
                [&](const auto& entry) { return entry.second.since <= oldest_awaited; });
  if (departures.empty()) return std::nullopt;
  const auto& [from, departure] = *departures.begin();
  return Need{from, departure.of + ", which may reconnect"};
}

void RetentionWorker::Purge(const Source& source, const PurgePlan& plan) {
  const auto& [mirror, purger, archive, published, log] = source;
  const RetentionStatus last = *published.Get();
  const Segment& first_kept = *(*plan.view)[plan.files];
  RetentionStatus status;
  const bool has_expired =
      archive != nullptr && plan.files > 0 && (*plan.view)[0]->id() < purger.cover()->first;
  if (plan.files > plan.view->FirstLocal() || has_expired || !last.error.ok()) {
    status.error = purger.PurgeBefore(first_kept.id()).In("cannot purge");
  }
  if (plan.is_held) {
    status.held = fmt::format("{} is past the retention limit, and kept for {}", first_kept.name(),
                              plan.need.by);
  }
  if (!status.error.ok()) log.Error(status.error.ToString());
  if (plan.is_held && status.held != last.held) log.Warning(status.held);
  published.Set(std::make_shared<const RetentionStatus>(std::move(status)));
}

std::optional<std::uint64_t> FreeBytes(const std::string& folder) {
  struct statvfs disk{};
  if (statvfs(folder.c_str(), &disk) != 0) return std::nullopt;
  return std::uint64_t{disk.f_bavail} * disk.f_frsize;
}

}  // namespace binrelay
