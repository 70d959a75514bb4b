#include "cli/service/archive_worker.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "base/thread_name.h"
#include "relaystore/archive/archive.h"

namespace binrelay {
namespace {

std::string DescribeListener(const Address& listen) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{} on {}", listen.ToString(), host.data());
}

}  // namespace

ArchiveWorker::ArchiveWorker(const StoreFolder& folder, Archive& of_readers, Relay& relay,
                             const ArchivePolicy& policy, const Log& log)
    : archive_(folder.archive()),
      mirror_(relay.mirror()),
      log_(log),
      archiver_(folder, OptionsFor(of_readers, relay, policy), log),
      status_{.url = archive_->url()} {
  relay.purger().SetCover({});
  thread_ = std::thread([this] { Run(); });
}

ArchiveWorker::~ArchiveWorker() {
  BeginFinish();
  AwaitFinish(std::chrono::steady_clock::now());
}

ArchiverOptions ArchiveWorker::OptionsFor(Archive& of_readers, Relay& relay,
                                          const ArchivePolicy& policy) {
  return {.policy = policy,
          .relay = relay.info().identity.uuid.ToString(),
          .address = DescribeListener(relay.info().listen),
          .on_progress = [this, &of_readers,
                          &purger = relay.purger()](const ArchiveProgress& progress) {
            purger.SetCover(progress.cover);
            if (progress.files > 0) of_readers.NoteCatalog(archiver_.catalog());
            const std::lock_guard lock(mutex_);
            status_.progress = progress;
          }};
}

ArchiveStatus ArchiveWorker::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void ArchiveWorker::BeginFinish() {
  const std::lock_guard lock(mutex_);
  is_finishing_ = true;
  changed_.notify_all();
}

void ArchiveWorker::AwaitFinish(std::chrono::steady_clock::time_point deadline) {
  if (!thread_.joinable()) return;
  {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, deadline, [this] { return has_finished_; });
  }
  archive_->bucket().Cancel();
  thread_.join();
}

void ArchiveWorker::Run() {
  NameThisThread("archive");
  std::unique_lock lock(mutex_);
  for (bool is_last = false; !is_last;) {
    is_last = is_finishing_;
    lock.unlock();
    Work(is_last);
    lock.lock();
    const Duration pause = status_.error.ok() ? archiver_.period() : std::chrono::seconds(1);
    changed_.wait_for(lock, pause, [this] { return is_finishing_; });
  }
  has_finished_ = true;
  changed_.notify_all();
}

void ArchiveWorker::Work(bool is_last) {
  const WallTime started = WallClockNow();
  const std::shared_ptr<const StoreView> view = mirror_.view.Get();
  const bool is_fetching = mirror_.link.Get()->state == Link::State::kFollowing;
  Status outcome;
  if (view->durable != nullptr)
    outcome = is_last ? archiver_.FlushIfBehind(*view)
                      : archiver_.Step(*view, first_needed_, is_fetching);
  if (is_last && outcome.ok()) outcome = archiver_.Release();
  outcome = outcome.In(archive_->url());

  const std::lock_guard lock(mutex_);
  if (outcome.reason() != status_.error.reason()) {
    outcome.ok() ? log_.Info("writing to the archive works again")
                 : log_.Warning(outcome.ToString());
  }
  if (view->durable_end <= status_.progress.place) status_.complete_at = started;
  if (!outcome.ok()) ++status_.failures;
  status_.error = outcome;
}

}  // namespace binrelay
