// Filling an empty target, from a dump or from the source.

#include <fmt/format.h>

#include "bench/suite/measures.h"
#include "bench/suite/meters.h"
#include "tests/harness/paths.h"

namespace binrelay::bench {
namespace {

// Four tables of 100,000 rows, each with a secondary index.
struct FilledSource {
  explicit FilledSource(bool tiny) {
    server.Execute("CREATE DATABASE sbtest");
    Sysbench(server, tiny ? 200 : 100'000, {"prepare"});
    // A snapshot begins at the end of the binlog, and should not be timed fetching the rest.
    server.Execute("RESET BINARY LOGS AND GTIDS");
    contents = harness::ReadContents(server.root());
  }

  Server server{kSeries, ServerOptions()};
  harness::Contents contents;
};

Arguments MydumperLogin(const Server& server) {
  return {"--host=127.0.0.1", fmt::format("--port={}", server.port()), "--user=root",
          "--threads=4"};
}

double MydumperSeconds(const Server& source, const std::string& folder) {
  return CostOf({harness::Concat({"mydumper", "--outputdir=" + folder, "--database=sbtest"},
                                 MydumperLogin(source))})
      .seconds;
}

double MyloaderSeconds(const Server& target, const std::string& folder) {
  return CostOf({harness::Concat({"myloader", "--directory=" + folder, "--enable-binlog"},
                                 MydumperLogin(target))})
      .seconds;
}

// Gets a new target, and returns its time.
using Fill = std::function<double(const Server&)>;

double FillSeconds(const FilledSource& source, const Fill& fill, const Arguments& options = {}) {
  const Server target(kSeries, TargetOptions(true, options));
  const double seconds = fill(target);
  RequireContents(target.root(), source.contents);
  return seconds;
}

// The baseline sends INSERTs whatever the target allows.
void Compare(const Bench& bench, const FilledSource& source, const Comparison& plain,
             const Fill& ours, const Fill& theirs) {
  Comparison with_files = plain;
  with_files.id += "_infile";
  with_files.title += ", `local_infile` on";
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const double seconds = FillSeconds(source, ours);
    const double baseline = FillSeconds(source, theirs);
    bench.results.Add(plain, seconds, baseline);
    bench.results.Add(with_files, FillSeconds(source, ours, {"--local-infile=ON"}), baseline);
  }
}

}  // namespace

void MeasureLoad(const Bench& bench) {
  const FilledSource source(bench.tiny);
  const harness::TempDir dump;
  MydumperSeconds(source.server, dump.path());
  const auto ours = [&](const Server& target) {
    return CostOf({{harness::RelayProgram(), "load", "--dump", dump.path(), "--target",
                    UrlOf(target.root()), "--workers", "4", "--start", "binlog.000001:4"}})
        .seconds;
  };
  const auto theirs = [&](const Server& target) { return MyloaderSeconds(target, dump.path()); };
  Compare(bench, source,
          {"load", "Load a dump of 400,000 indexed rows", "s", "myloader", AtMost(0.75)}, ours,
          theirs);
}

void MeasureSnapshot(const Bench& bench) {
  FilledSource source(bench.tiny);
  const auto ours = [&](const Server& target) {
    const auto start = Clock::now();
    const Relay relay({UrlOf(source.server.root()),
                       {"--target", UrlOf(target.root()), "--snapshot", "--workers", "4"}});
    AwaitApplied(relay, source.server);
    return SecondsSince(start);
  };
  const auto theirs = [&](const Server& target) {
    const harness::TempDir dump;
    const double dumping = MydumperSeconds(source.server, dump.path());
    return dumping + MyloaderSeconds(target, dump.path());
  };
  Compare(bench, source,
          {"snapshot", "Snapshot of the same rows", "s", "mydumper, then myloader", AtMost(0.6)},
          ours, theirs);
}

}  // namespace binrelay::bench
