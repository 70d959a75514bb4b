#include "apply/migrate/import/worker_group.h"

#include <mutex>
#include <string>
#include <thread>

#include "base/thread_name.h"

namespace binrelay {

Status WorkerGroup::Run(Waiter& leader, const std::function<Status(std::size_t)>& work,
                        const std::function<void()>& tick) {
  constexpr Duration kTick = std::chrono::milliseconds(250);
  std::mutex mutex;
  Status outcome;
  const auto report = [&](const Status& error) {
    if (error.ok()) return;
    const std::lock_guard lock(mutex);
    if (outcome.ok()) outcome = error;
    for (Waiter& waiter : waiters_) waiter.Cancel();
  };

  std::atomic<std::size_t> running = size();
  std::vector<std::thread> threads;
  threads.reserve(size());
  for (std::size_t worker = 0; worker < size(); ++worker) {
    threads.emplace_back([&, worker] {
      NameThisThread("import " + std::to_string(worker));
      report(work(worker));
      --running;
      leader.loop().Post([] {});
    });
  }
  while (running > 0 && !leader.cancelled()) {
    report(leader.Until([&running] { return running == 0; }, leader.loop().Now() + kTick));
    tick();
  }
  if (leader.cancelled()) report(leader.Poll());
  for (std::thread& thread : threads) thread.join();
  return outcome;
}

}  // namespace binrelay
