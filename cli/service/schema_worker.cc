#include "cli/service/schema_worker.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "apply/server/session.h"
#include "base/thread_name.h"
#include "cli/service/retention_worker.h"
#include "proxy/chain.h"

namespace binrelay {
namespace {

constexpr int kSchemaNiceness = 10;
constexpr SegmentId kNoFileHeld = kEndOfHistory.segment;

// It wakes at most this often, however many transactions come.
constexpr Duration kShortestRest = std::chrono::milliseconds(20);
constexpr Duration kLongestRest = std::chrono::seconds(1);
constexpr Duration kReadingSlice = std::chrono::milliseconds(200);

// The most binlog that a reader should have to search for itself.
constexpr std::uint64_t kMostUnsavedBytes = std::uint64_t{64} << 20;
constexpr Duration kLongestHold = std::chrono::seconds(30);

constexpr Duration kFirstSeedRetry = std::chrono::seconds(5);
constexpr Duration kSeedInterval = std::chrono::minutes(5);
constexpr Duration kSeedPatience = std::chrono::minutes(1);

// Saving and seeding rest this many times as long as they took, so large schemas cost no more.
constexpr int kRestFactor = 20;

std::uint64_t ClosedBytesAfter(Place place, const StoreView& view) {
  std::uint64_t bytes = 0;
  for (const auto& file : *view.older) {
    if (file->id() >= place.segment) bytes += file->end.value;
    if (file->id() == place.segment) bytes -= std::min(place.offset, file->end).value;
  }
  return bytes;
}

}  // namespace

SchemaWorker::SchemaWorker(const StoreFolder& folder, Mirror& mirror, Endpoint source,
                           std::uint64_t min_free_bytes, Log log)
    : folder_(folder),
      mirror_(mirror),
      source_(std::move(source)),
      min_free_bytes_(min_free_bytes),
      log_(std::move(log)),
      reader_(folder, 2 * kDefaultFrameBytes),
      hold_(mirror.holds, "the schema history, which has not read that file yet") {
  hold_.MoveTo(kNoFileHeld);
  thread_ = std::thread([this] { Run(); });
}

void SchemaWorker::Stop() {
  if (!thread_.joinable()) return;
  waiter_.Cancel();
  thread_.join();
}

void SchemaWorker::AwaitFile(SegmentId file) const {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  while (reached_.load() < file && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(kShortestRest);
  }
}

void SchemaWorker::Run() {
  NameThisThread("schemas");
  setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), kSchemaNiceness);
  if (!Load().ok()) return;
  bool has_changed = false;
  const Notifier::Listener listener(mirror_.changed, waiter_.loop(), [&] { has_changed = true; });
  for (Status running; running.ok();) {
    has_changed = false;
    const bool has_more = Follow();
    SeedIfDue();
    if (!has_more) std::this_thread::sleep_for(kShortestRest);
    running = waiter_.Until([&] { return has_more || has_changed; }, Now() + kLongestRest);
  }
  Follow();
  if (tracker_.revision() != saved_revision_) Save();
  hold_.MoveTo(kNoFileHeld);
}

// The file may know more than the store still shows, so a passing error must not replace it. Fails
// only when the relay stops.
Status SchemaWorker::Load() {
  for (bool is_first = true;; is_first = false) {
    tracker_ = SchemaTracker(folder_);
    const Status& loaded = tracker_.loaded();
    if (loaded.code() != Status::Code::kIo) break;
    if (is_first) log_.Warning("the saved history cannot be read: " + loaded.ToString());
    TRY(waiter_.Until([] { return false; }, Now() + kLongestRest));
  }
  if (!tracker_.loaded().ok() && tracker_.loaded().code() != Status::Code::kNotFound)
    log_.Warning("rebuilding, because the saved file cannot be used: " +
                 tracker_.loaded().ToString());
  saved_end_ = tracker_.log().end();
  return Status::Ok();
}

bool SchemaWorker::Follow() {
  const std::shared_ptr<const StoreView> view = mirror_.view.Get();
  if (view->empty()) return false;
  if (const auto profile = mirror_.profile.Get()) {
    tracker_.SetRules(schema::ServerRules::Of(
        [&profile](std::string_view name) { return std::string(profile->Get(name)); }));
  }
  HoldBacklog(*view);
  const auto deadline = std::chrono::steady_clock::now() + kReadingSlice;
  const Result<bool> is_done = tracker_.CatchUp(
      reader_, *view, [deadline] { return std::chrono::steady_clock::now() > deadline; });
  if (!is_done.ok()) log_.Debug(is_done.status().ToString());
  SaveIfDue();
  reached_ = tracker_.log().end().segment;
  return is_done.ok() && !*is_done;
}

// A worker that keeps up needs no hold, and one would make PURGE BINARY LOGS do less than it says.
// With an archive, a file stays readable once it has left the disk.
void SchemaWorker::HoldBacklog(const StoreView& view) {
  const Place read = tracker_.log().end();
  const bool is_behind = folder_.archive() == nullptr && read.segment < view.live->id() &&
                         ClosedBytesAfter(read, view) > (held_since_ ? 0 : kMostUnsavedBytes);
  if (!is_behind) held_since_.reset();
  if (is_behind && !held_since_) held_since_ = Now();
  const bool holds = is_behind && Now() - *held_since_ < kLongestHold &&
                     FreeBytes(folder_.path()).value_or(0) > min_free_bytes_;
  hold_.MoveTo(holds ? saved_end_.segment : kNoFileHeld);
}

// A saved history that ends in a purged file cannot be continued, so a new file is saved at once.
void SchemaWorker::SaveIfDue() {
  const Place end = tracker_.log().end();
  const bool is_in_new_file = end.segment != saved_end_.segment;
  const bool has_news = is_in_new_file || tracker_.revision() != saved_revision_ ||
                        end.offset > saved_end_.offset + kMostUnsavedBytes;
  if (has_news && (Now() >= next_save_ || (is_in_new_file && !has_warned_))) Save();
}

void SchemaWorker::Save() {
  const auto started = std::chrono::steady_clock::now();
  const Status saved = tracker_.log().Save(folder_);
  const auto took =
      std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - started);
  next_save_ = Now() + std::max(kLongestRest, kRestFactor * took);
  if (!saved.ok() && !has_warned_) log_.Warning("the history cannot be saved: " + saved.ToString());
  has_warned_ = !saved.ok();
  if (!saved.ok()) return;
  saved_revision_ = tracker_.revision();
  saved_end_ = tracker_.log().end();
}

// All tables are read once from each server, which shows changes that were not logged. After that
// it asks only for those that are unknown.
void SchemaWorker::SeedIfDue() {
  const std::shared_ptr<const StoreView> view = mirror_.view.Get();
  const auto link = mirror_.link.Get();
  const auto profile = mirror_.profile.Get();
  if (view->empty() || !link || link->state != Link::State::kFollowing || !profile ||
      !profile->Get(kRelayVersionVariable).empty() || tracker_.log().pending)
    return;
  const std::uint64_t token = view->live->epoch().token;
  const bool reads_all = seeding_.epoch_token != token;
  const bool is_due = reads_all || tracker_.losses() != seeding_.losses || Now() >= seeding_.due;
  if (!is_due || Now() < seeding_.not_before) return;

  const Instant started = Now();
  seeding_.losses = tracker_.losses();
  const Result<bool> has_seen = Seed(link->address, *view, reads_all);
  if (!has_seen.ok()) log_.Debug("the source cannot be asked: " + has_seen.status().ToString());
  if (has_seen.ok() && *has_seen) {
    seeding_.epoch_token = token;
    seeding_.retry_interval = {};
    seeding_.not_before =
        Now() + std::clamp<Duration>(kRestFactor * (Now() - started), kLongestRest, kSeedInterval);
    seeding_.due = Now() + kSeedInterval;
  } else {
    seeding_.retry_interval =
        std::clamp(2 * seeding_.retry_interval, kFirstSeedRetry, kSeedInterval);
    seeding_.due = seeding_.not_before = Now() + seeding_.retry_interval;
  }
  if (tracker_.revision() != saved_revision_) Save();
}

// Returns whether the account may see anything.
Result<bool> SchemaWorker::Seed(const Address& address, const StoreView& before, bool reads_all) {
  TRY_ASSIGN(const auto session, ServerSession::Open(waiter_, source_.At(address)));
  const auto query = [&](const std::string& sql) {
    Follow();  // A large schema takes minutes.
    return session->Query(sql, kSeedPatience);
  };
  // SHOW CREATE TABLE waits for DDL on its table.
  TRY(query("SET NAMES utf8mb4, SESSION lock_wait_timeout = 2, SESSION autocommit = 1"));
  TRY_ASSIGN(ServerSchema read, ServerSchema::Read(query, [&](const TableName& name) {
               return reads_all || tracker_.Lacks(name);
             }));
  const bool has_seen = !read.seed.empty();
  return tracker_.SeedFromSource(std::move(read), before) && has_seen;
}

}  // namespace binrelay
