#include "bench/suite/live_writes.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "bench/suite/meters.h"

namespace binrelay::bench {

void CreateLiveTable(Server& source) {
  source.Execute("CREATE DATABASE live");
  source.Execute("CREATE TABLE live.t (id BIGINT AUTO_INCREMENT PRIMARY KEY, note VARCHAR(100))");
}

void InsertRow(Client& writer) { writer.Execute("INSERT INTO live.t (note) VALUES (UUID())"); }

LiveReaders::LiveReaders(Server& source, const Endpoint& server, std::size_t count)
    : writer_(source.root()),
      count_(count),
      readers_(server, std::vector(count, Reading{source.Status().gtid_set, true})) {
  readers_.Request();
  TimeCommits(1);
}

std::vector<double> LiveReaders::TimeCommits(std::size_t commits,
                                             std::chrono::milliseconds interval) {
  std::vector<std::atomic<Clock::time_point>> sent(commits);
  std::vector<double> delays;
  delays.reserve(commits * count_);
  readers_.on_commit = [&](std::size_t number) {
    delays.push_back(1e3 * SecondsSince(sent.at(number - written_)));
  };
  auto writing = std::async(std::launch::async, [&] {
    auto due = Clock::now();
    for (auto& time : sent) {
      std::this_thread::sleep_until(due += interval);
      time = Clock::now();
      InsertRow(writer_);
    }
  });
  readers_.Read([&] { return delays.size() == commits * count_; });
  writing.get();
  written_ += commits;
  const std::vector<Digest> digests = readers_.digests();
  Require(digests.front().transactions == written_ &&
              std::ranges::count(digests, digests.front()) == std::ssize(digests),
          "every reader gets every commit once");
  return delays;
}

}  // namespace binrelay::bench
