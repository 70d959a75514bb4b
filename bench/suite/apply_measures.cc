// Getting rows into a target.

#include <fmt/format.h>

#include "bench/suite/delaying_proxy.h"
#include "bench/suite/measures.h"
#include "bench/suite/meters.h"
#include "bench/suite/readers.h"
#include "tests/harness/mysql/contents.h"
#include "tests/harness/paths.h"

namespace binrelay::bench {
namespace {

Arguments TargetOptions(bool syncs) {
  return ServerOptions({fmt::format("--sync-binlog={}", syncs ? 1 : 0),
                        fmt::format("--innodb-flush-log-at-trx-commit={}", syncs ? 1 : 2),
                        "--replica-parallel-workers=4"});
}

void RequireContents(const Server& target, const History& history) {
  const auto is_data = [](const std::string& database) { return database != "binrelay"; };
  Require(harness::ReadContents(target.root(), is_data) == history.contents,
          "the target ends with the source's rows");
}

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
  RequireContents(target, history);
  return seconds;
}

double NativeSeconds(Server& source, const History& history, bool syncs) {
  Replica target(kSeries, TargetOptions(syncs));
  const auto start = Clock::now();
  target.FollowByGtid(source.endpoint());
  target.WaitUntilCaughtUp(source);
  const double seconds = SecondsSince(start);
  RequireContents(target, history);
  return seconds;
}

double DelayedSeconds(Server& source, const History& history, const Arguments& flags) {
  const Server target(kSeries, TargetOptions(true));
  const DelayingProxy proxy(target.port(), std::chrono::milliseconds(1));
  Endpoint far = target.root();
  far.port = proxy.port();
  const double seconds = RelayApplySeconds(source, far, flags);
  RequireContents(target, history);
  return seconds;
}

Arguments MydumperLogin(const Server& server) {
  return {"--host=127.0.0.1", fmt::format("--port={}", server.port()), "--user=root",
          "--threads=4"};
}

double LoadSeconds(const History& history, const std::function<Arguments(const Server&)>& command) {
  const Server target(kSeries, TargetOptions(true));
  const auto start = Clock::now();
  harness::Process loader({command(target)});
  PollUntil("the load ends", [&] { return !loader.IsRunning(); });
  const double seconds = SecondsSince(start);
  Require(loader.Wait() == 0, "the load succeeds: " + loader.Err());
  RequireContents(target, history);
  return seconds;
}

}  // namespace

void MeasureApply(const Bench& bench) {
  const auto source = ServerWith(bench.history);
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    for (const bool syncs : {true, false}) {
      const double ours = OrderedSeconds(*source, bench.history, syncs);
      bench.results.Add({syncs ? "apply_sync" : "apply_no_sync",
                         fmt::format("Apply the history, sync {}", syncs ? "on" : "off"), "s",
                         "a replica with 4 workers", AtMost(0.5)},
                        ours, NativeSeconds(*source, bench.history, syncs));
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

void MeasureLoad(const Bench& bench) {
  const harness::TempDir dump;
  {
    Server filled(kSeries, ServerOptions());
    RelayApplySeconds(*ServerWith(bench.history), filled.root());
    filled.Execute("DROP DATABASE binrelay");
    harness::CheckedOutput(harness::RunCommand(
        {harness::Concat({"mydumper", "--outputdir=" + dump.path(), "--regex=^(sbtest|shop)\\b"},
                         MydumperLogin(filled))}));
  }
  const auto ours = [&](const Server& target) -> Arguments {
    return {harness::RelayProgram(), "load",      "--dump", dump.path(), "--target",
            UrlOf(target.root()),    "--workers", "4",      "--start",   "binlog.000001:4"};
  };
  const auto myloader = [&](const Server& target) {
    return harness::Concat({"myloader", "--directory=" + dump.path(), "--enable-binlog"},
                           MydumperLogin(target));
  };
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const double seconds = LoadSeconds(bench.history, ours);
    bench.results.Add({"load", "Load a dump, 4 threads", "s", "myloader", AtMost(1)}, seconds,
                      LoadSeconds(bench.history, myloader));
  }
}

void MeasureMemory(const Bench& bench) {
  constexpr double kLimitMiB = 256;
  const std::string checksum = "CHECKSUM TABLE big.t";
  Server source(kSeries, ServerOptions());
  source.Execute("CREATE DATABASE big");
  source.Execute("CREATE TABLE big.t (id INT AUTO_INCREMENT PRIMARY KEY, v VARBINARY(4000))");
  source.Execute(fmt::format(
      "INSERT INTO big.t (v) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
      "WHERE i < {}) SELECT REPEAT(RANDOM_BYTES(1000), 4) FROM n a, n b",
      bench.tiny ? 10 : 500));
  const Client::Row expected = source.sql().Query(checksum).at(0);

  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    Server target(kSeries, TargetOptions(false));
    Relay relay({UrlOf(source.endpoint()), {"--target", UrlOf(target.root())}});
    Readers stalled(relay.endpoint(), {{.waits = true}});
    stalled.Request();
    AwaitApplied(relay, source);
    Readers reader(relay.endpoint(), {{}});
    reader.Request();
    reader.Read();
    Require(reader.digests().front().transactions == 3, "the transaction is served");
    Require(target.sql().Query(checksum).at(0) == expected, "the transaction is applied");
    bench.results.Add(
        {"memory", "Peak memory for a 1 GB transaction", "MiB", "the limit", AtMost(1)},
        PeakResidentMiB(relay.process().pid()), kLimitMiB);
  }
}

}  // namespace binrelay::bench
