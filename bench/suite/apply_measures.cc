// Getting rows into a target.

#include <fmt/format.h>

#include <map>

#include "bench/suite/delaying_proxy.h"
#include "bench/suite/measures.h"
#include "bench/suite/meters.h"
#include "bench/suite/readers.h"

namespace binrelay::bench {
namespace {

// From the start of the process, so with fetching and storing.
double RelayApplySeconds(Server& source, const Endpoint& target, const Arguments& flags = {}) {
  const auto start = Clock::now();
  const Relay relay(
      {UrlOf(source.endpoint()), harness::Concat({"--target", UrlOf(target)}, flags)});
  AwaitApplied(relay, source);
  return SecondsSince(start);
}

double OrderedSeconds(Server& source, const History& history, bool syncs) {
  const Server target(kSeries, TargetOptions(syncs));
  const double seconds = RelayApplySeconds(source, target.root());
  RequireContents(target.root(), history.contents);
  return seconds;
}

double NativeSeconds(Server& source, const History& history, bool syncs, int workers) {
  Replica target(kSeries,
                 TargetOptions(syncs, {fmt::format("--replica-parallel-workers={}", workers),
                                       "--sync-relay-log=0", "--sync-source-info=0"}));
  const auto start = Clock::now();
  target.FollowByGtid(source.endpoint());
  target.WaitUntilCaughtUp(source);
  const double seconds = SecondsSince(start);
  RequireContents(target.root(), history.contents);
  return seconds;
}

double DelayedSeconds(Server& source, const History& history, const Arguments& flags) {
  const Server target(kSeries, TargetOptions(true));
  const DelayingProxy proxy(target.port(), std::chrono::milliseconds(1));
  Endpoint far = target.root();
  far.port = proxy.port();
  const double seconds = RelayApplySeconds(source, far, flags);
  RequireContents(target.root(), history.contents);
  return seconds;
}

// How many workers are best depends on the cores, and on what a sync costs.
int BestWorkers(Server& source, const Bench& bench, bool syncs) {
  if (bench.tiny) return 4;
  std::map<double, int> by_seconds;
  for (const int workers : {0, 4, 16}) {
    const double seconds = NativeSeconds(source, bench.history, syncs, workers);
    fmt::print(stderr, "  a replica with {} workers takes {:.1f} s\n", workers, seconds);
    by_seconds[seconds] = workers;
  }
  return by_seconds.begin()->second;
}

// The relay's peak once all of `source`, which is a database, a table and its rows, has been
// stored, served and applied, with one reader stalled.
double PeakMiB(Server& source) {
  const std::string checksum = "CHECKSUM TABLE big.t";
  Server target(kSeries, TargetOptions(false, {"--max-allowed-packet=1G"}));
  Relay relay({UrlOf(source.endpoint()), {"--target", UrlOf(target.root())}});
  Readers stalled(relay.endpoint(), {{.waits = true}});
  stalled.Request();
  AwaitApplied(relay, source);
  Readers reader(relay.endpoint(), {{}});
  reader.Request();
  reader.Read();
  Require(reader.digests().front().transactions == 3, "the transaction is served");
  Require(target.sql().Query(checksum) == source.sql().Query(checksum),
          "the transaction is applied");
  return PeakResidentMiB(relay.process().pid());
}

}  // namespace

void MeasureApply(const Bench& bench) {
  const auto source = ServerWith(bench.history);
  for (const bool syncs : {true, false}) {
    const int workers = BestWorkers(*source, bench, syncs);
    for (int repeat = 0; repeat < bench.repeats; ++repeat) {
      const double ours = OrderedSeconds(*source, bench.history, syncs);
      bench.results.Add(
          {syncs ? "apply_sync" : "apply_no_sync",
           fmt::format("Apply the history, sync {}", syncs ? "on" : "off"), "s",
           fmt::format("a replica at its best, with {} workers", workers), AtMost(0.2)},
          ours, NativeSeconds(*source, bench.history, syncs, workers));
    }
  }
}

void MeasureCausal(const Bench& bench) {
  const auto source = ServerWith(bench.history);
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const double ordered = DelayedSeconds(*source, bench.history, {});
    for (const std::string workers : {"2", "4", "8"}) {
      bench.results.Add(
          {"causal_" + workers, "Apply over 1 ms of delay, causal, " + workers + " workers", "s",
           "ordered", AtMost(1)},
          DelayedSeconds(*source, bench.history, {"--apply-mode", "causal", "--workers", workers}),
          ordered);
      if (bench.tiny) break;
    }
  }
}

void MeasureMemory(const Bench& bench) {
  constexpr double kLimitMiB = 256;
  Server source(kSeries, ServerOptions());
  source.Execute("CREATE DATABASE big");
  source.Execute("CREATE TABLE big.t (id INT AUTO_INCREMENT PRIMARY KEY, v VARBINARY(4000))");
  source.Execute(fmt::format(
      "INSERT INTO big.t (v) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
      "WHERE i < {}) SELECT REPEAT(RANDOM_BYTES(1000), 4) FROM n a, n b",
      bench.tiny ? 10 : 500));
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    bench.results.Add(
        {"memory", "Peak memory for a 1 GB transaction", "MiB", "the limit", AtMost(1)},
        PeakMiB(source), kLimitMiB);
  }
}

void MeasureLargeRow(const Bench& bench) {
  const int kilobytes = bench.tiny ? 100 : 200'000;
  Server source(kSeries, ServerOptions());
  source.Execute("CREATE DATABASE big");
  source.Execute("CREATE TABLE big.t (id INT PRIMARY KEY, v LONGBLOB)");
  source.Execute(
      fmt::format("INSERT INTO big.t VALUES (1, REPEAT(RANDOM_BYTES(1000), {}))", kilobytes));
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    bench.results.Add(
        {"large_row", "Peak memory for one 200 MB row", "MiB", "the row's size", AtMost(3)},
        PeakMiB(source), kilobytes * 1000.0 / (1 << 20));
  }
}

}  // namespace binrelay::bench
