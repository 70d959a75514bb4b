#include "cli/service/activity_worker.h"

#include <unistd.h>

#include "apply/history/activity/activity_counter.h"
#include "base/thread_name.h"

namespace binrelay {

ActivityWorker::ActivityWorker(StoreFolder folder, const Mirror& mirror)
    : folder_(std::move(folder)), mirror_(mirror) {
  activity_.Set(std::make_shared<const Activity>());
  thread_ = std::thread([this] { Run(); });
}

void ActivityWorker::Stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stops_ = true;
  }
  stopped_.notify_one();
  thread_.join();
}

// What is not saved is counted again, so a failure to save needs no report.
void ActivityWorker::Run() {
  using std::chrono::seconds;
  using std::chrono::steady_clock;
  NameThisThread("activity");
  std::ignore = nice(10);  // On Linux, of this thread.
  ActivityCounter counter(folder_, stops_);
  Position saved = counter.activity().counted;
  auto next_save = steady_clock::now();
  for (bool is_last = false; !is_last;) {
    const std::shared_ptr<const StoreView> view = mirror_.view.Get();
    const bool is_level = view->empty() || counter.Count(view, seconds(1));
    const Activity& counted = counter.activity();
    if (const auto shown = activity_.Get();
        shown->counted != counted.counted || shown->first_second != counted.first_second) {
      activity_.Set(std::make_shared<const Activity>(counted));
    }
    std::unique_lock lock(mutex_);
    is_last = stopped_.wait_for(lock, seconds(is_level ? 1 : 0), [this] { return stops_.load(); });
    lock.unlock();
    if (counted.counted == saved || (!is_last && steady_clock::now() < next_save)) continue;
    if (counted.Save(folder_).ok()) saved = counted.counted;
    next_save = steady_clock::now() + std::chrono::minutes(1);
  }
}

}  // namespace binrelay
