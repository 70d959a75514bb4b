// Commits as they happen: how soon they reach readers, and how fast they are acknowledged.

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "bench/suite/live_writes.h"
#include "bench/suite/measures.h"
#include "bench/suite/meters.h"

namespace binrelay::bench {
namespace {

std::vector<double> DelaysThroughRelay(Server& source, std::size_t commits) {
  const auto relay = RelayOf(source);
  return LiveReaders(source, relay->endpoint(), 1).TimeCommits(commits);
}

std::vector<double> DelaysThroughReplica(Server& source, Replica& chained, int workers,
                                         std::size_t commits) {
  chained.Execute(fmt::format("SET GLOBAL replica_parallel_workers = {}", workers));
  chained.StartReplication();
  chained.WaitUntilCaughtUp(source);
  std::vector<double> delays = LiveReaders(source, chained.endpoint(), 1).TimeCommits(commits);
  chained.StopReplication();
  return delays;
}

std::string SemiSyncStatus(Server& source, const std::string& name) {
  return source.sql()
      .Query("SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync_source_" + name + "'")
      .at(0)
      .at("Value");
}

double AcknowledgedCommitsPerSecond(Server& source, int writers, double seconds) {
  PollUntil("the source waits for acknowledgements", [&] {
    return SemiSyncStatus(source, "clients") != "0" && SemiSyncStatus(source, "status") == "ON";
  });
  const std::string unacknowledged = SemiSyncStatus(source, "no_tx");
  std::atomic<int> commits = 0;
  std::vector<std::future<void>> writing;
  writing.reserve(static_cast<std::size_t>(writers));
  const auto start = Clock::now();
  for (int i = 0; i < writers; ++i) {
    writing.push_back(std::async(std::launch::async, [&] {
      for (Client writer(source.root()); SecondsSince(start) < seconds; ++commits)
        InsertRow(writer);
    }));
  }
  for (auto& writer : writing) writer.get();
  const double rate = commits / SecondsSince(start);
  Require(SemiSyncStatus(source, "no_tx") == unacknowledged, "every commit was acknowledged");
  return rate;
}

// What a process spends on its readers, beyond what it does with just one.
struct CrowdCost {
  double cpu_seconds = 0;
  double added_mib = 0;
  double p99_ms = 0;
};

CrowdCost MeasureCrowdCost(Server& source, const Endpoint& server, pid_t process, bool tiny) {
  const std::size_t commits = tiny ? 20 : 3000;
  CrowdCost cost;
  for (const int sign : {-1, 1}) {
    LiveReaders readers(source, server, sign < 0 ? 1 : tiny ? 10 : 1000);
    const double before = CpuSeconds(process);
    const std::vector<double> delays = readers.TimeCommits(commits);
    cost.cpu_seconds += sign * (CpuSeconds(process) - before);
    cost.added_mib += sign * ResidentMiB(process);
    cost.p99_ms = Percentile(delays, 0.99);
  }
  return cost;
}

}  // namespace

void MeasureLatency(const Bench& bench) {
  Server source(kSeries, ServerOptions());
  Replica chained(kSeries, ServerOptions());
  CreateLiveTable(source);
  chained.FollowByGtid(source.endpoint());
  chained.StopReplication();
  const std::size_t commits = bench.tiny ? 20 : 3000;
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const auto direct = LiveReaders(source, source.endpoint(), 1).TimeCommits(commits);
    const auto relayed = DelaysThroughRelay(source, commits);
    const auto serial = DelaysThroughReplica(source, chained, 0, commits);
    const auto parallel = DelaysThroughReplica(source, chained, 4, commits);
    for (const int percent : {50, 99}) {
      bench.results.Add(
          {fmt::format("latency_p{}", percent), fmt::format("Commit to a reader, p{}", percent),
           "ms", "a chained mysqld at its best", AtMost(1)},
          Percentile(relayed, percent / 100.0),
          std::min(Percentile(serial, percent / 100.0), Percentile(parallel, percent / 100.0)));
    }
    bench.results.Add(
        {"latency_added", "Commit to a reader, p50", "ms", "direct, plus 1 ms", AtMost(1)},
        Percentile(relayed, 0.5), Percentile(direct, 0.5) + 1);
  }
}

void MeasureSemiSync(const Bench& bench) {
  Server source(kSeries, ServerOptions({"--plugin-load-add=semisync_source.so"}));
  // It only receives, which leaves the source more CPU than a replica that also applies.
  Replica replica(kSeries, ServerOptions({"--plugin-load-add=semisync_replica.so",
                                          "--rpl-semi-sync-replica-enabled=ON"}));
  CreateLiveTable(source);
  source.Execute("SET GLOBAL rpl_semi_sync_source_enabled = ON");
  const double seconds = bench.tiny ? 0.1 : 2;
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    for (const int writers : {1, 32}) {
      auto relay = RelayOf(source, {"--semi-sync"});
      const double ours = AcknowledgedCommitsPerSecond(source, writers, seconds);
      relay.reset();
      // Only with 1 does a replica sync before it acknowledges, as the relay does.
      for (const int sync_every : {1, 10'000}) {
        replica.Execute(fmt::format("SET GLOBAL sync_relay_log = {}", sync_every));
        StartReceiver(replica, source.endpoint(), source.Status());
        const double native = AcknowledgedCommitsPerSecond(source, writers, seconds);
        replica.StopReplication();
        bench.results.Add(
            {fmt::format("semi_sync_{}{}", writers, sync_every == 1 ? "" : "_unsynced"),
             writers == 1 ? "Semi-sync, 1 writer" : "Semi-sync, 32 writers", "commits/s",
             sync_every == 1 ? "a replica with sync_relay_log=1" : "a replica that does not sync",
             AtLeast(1)},
            ours, native);
      }
    }
  }
}

void MeasureCrowd(const Bench& bench) {
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    Server source(kSeries,
                  ServerOptions());  // A new one, since mysqld keeps memory that it has used.
    CreateLiveTable(source);
    auto relay = RelayOf(source);
    const CrowdCost ours =
        MeasureCrowdCost(source, relay->endpoint(), relay->process().pid(), bench.tiny);
    relay.reset();
    const CrowdCost native =
        MeasureCrowdCost(source, source.endpoint(), ProcessOf(source), bench.tiny);
    bench.results.Add(
        {"crowd_cpu", "1,000 live readers: added CPU", "s", "mysqld", AtMost(1 / 3.0)},
        ours.cpu_seconds, native.cpu_seconds);
    bench.results.Add(
        {"crowd_memory", "1,000 live readers: added memory", "MiB", "mysqld", AtMost(0.1)},
        ours.added_mib, native.added_mib);
    bench.results.Add(
        {"crowd_delay", "1,000 live readers: commit to reader, p99", "ms", "mysqld", AtMost(1)},
        ours.p99_ms, native.p99_ms);
  }
}

// At 100 commits a second, since the one thread that reads for them all could take no more.
void MeasureThrong(const Bench& bench) {
  constexpr double kKeepingUpMs = 1000;
  Server source(kSeries, ServerOptions());
  CreateLiveTable(source);
  const Relay relay({.source = UrlOf(source.endpoint()),
                     .toml = "max_connections = 20000\nmax_connections_per_address = 20000"});
  const auto delays_of = [&](std::size_t readers) {
    return LiveReaders(source, relay.endpoint(), readers)
        .TimeCommits(bench.tiny ? 5 : 1000, std::chrono::milliseconds(10));
  };
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const double alone = Percentile(delays_of(1), 0.99);
    bench.results.Add({"throng", "10,000 live readers: commit to reader, p99", "ms",
                       "one reader, plus 1 s", AtMost(1)},
                      Percentile(delays_of(bench.tiny ? 20 : 10'000), 0.99), alone + kKeepingUpMs);
  }
}

}  // namespace binrelay::bench
