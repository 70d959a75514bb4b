#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "apply/history/activity/activity.h"
#include "proxy/mirror.h"

namespace binrelay {

// Counts one source's changes for the status page, on a thread that gives way to all others.
class ActivityWorker {
 public:
  ActivityWorker(StoreFolder folder, const Mirror& mirror);
  ~ActivityWorker() { Stop(); }

  // Saves the counts.
  void Stop();

  // Any thread may call it.
  std::shared_ptr<const Activity> activity() const { return activity_.Get(); }

 private:
  void Run();

  const StoreFolder folder_;
  const Mirror& mirror_;
  Published<Activity> activity_;
  std::mutex mutex_;
  std::condition_variable stopped_;
  std::atomic<bool> stops_ = false;
  std::thread thread_;
};

}  // namespace binrelay
