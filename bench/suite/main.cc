// The end-to-end benchmarks. scripts/bench runs them, and docs/performance.md gives their method.

#include <fmt/format.h>
#include <getopt.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/text.h"
#include "bench/suite/measures.h"
#include "bench/suite/meters.h"
#include "tests/harness/paths.h"

namespace binrelay::bench {
namespace {

struct Measure {
  std::string_view name;
  void (*run)(const Bench&);
  bool takes_any_history = false;
};

constexpr auto kMeasures = std::to_array<Measure>({
    {"fetch", MeasureFetch, true},
    {"serve", MeasureServing, true},
    {"seek", MeasureSeek, true},
    {"disk", MeasureDisk, true},
    {"encryption", MeasureEncryption, true},
    {"tls", MeasureTls, true},
    {"archive", MeasureArchive, true},
    {"tail", MeasureTail},
    {"cdc", MeasureCdc},
    {"find", MeasureFind},
    {"replay", MeasureReplay},
    {"trickle", MeasureTrickle},
    {"apply", MeasureApply},
    {"causal", MeasureCausal},
    {"latency", MeasureLatency},
    {"semi-sync", MeasureSemiSync},
    {"crowd", MeasureCrowd},
    {"throng", MeasureThrong},
    {"memory", MeasureMemory},
    {"large-row", MeasureLargeRow},
    {"snapshot", MeasureSnapshot},
    {"tidb", MeasureTidb},
    {"scale", MeasureScale},
    {"load", MeasureLoad},
    {"keyless", MeasureKeyless},
    {"keyless-diff", MeasureKeylessDiff},
    {"foreign-keys", MeasureForeignKeys},
    {"shards", MeasureShards},
});

struct Options {
  std::string json;
  int repeats = 3;
  bool tiny = false;
  std::vector<Measure> measures;
  std::vector<std::string> binlogs;
};

Measure MeasureNamed(std::string_view name) {
  const auto found = std::ranges::find(kMeasures, name, &Measure::name);
  Require(found != kMeasures.end(), fmt::format("there is a measure named {}", name));
  return *found;
}

Options ParseOptions(int argc, char** argv) {
  constexpr auto kFlags = std::to_array<option>({{"json", required_argument, nullptr, 'j'},
                                                 {"repeats", required_argument, nullptr, 'r'},
                                                 {"only", required_argument, nullptr, 'o'},
                                                 {"tiny", no_argument, nullptr, 't'},
                                                 {}});
  Options options;
  for (int flag = 0; (flag = getopt_long(argc, argv, "", kFlags.data(), nullptr)) != -1;) {
    Require(flag != '?', "the flags are right");
    if (flag == 'j') options.json = optarg;
    if (flag == 'r') options.repeats = static_cast<int>(ParseUnsigned(optarg).value_or(0));
    if (flag == 't') options.tiny = true;
    if (flag != 'o') continue;
    for (const auto name : Split(optarg, ',')) options.measures.push_back(MeasureNamed(name));
  }
  Require(!options.json.empty(), "--json names a file");
  Require(options.repeats > 0, "--repeats is a number above 0");
  options.binlogs.assign(argv + optind, argv + argc);
  const auto is_possible = [&](const Measure& measure) {
    return measure.takes_any_history || options.binlogs.empty();
  };
  Require(std::ranges::all_of(options.measures, is_possible),
          "those measures work on your own binlogs");
  if (options.measures.empty()) {
    std::ranges::copy_if(kMeasures, std::back_inserter(options.measures), is_possible);
  }
  return options;
}

void Run(const Options& options) {
  const harness::TempDir scratch;
  const History history =
      options.binlogs.empty()
          ? History::Standard(options.tiny ? scratch.path() : harness::CachePath("history"),
                              options.tiny)
          : History::OfFiles(options.binlogs);
  const std::string summary =
      fmt::format("{:.1f} MB in {} files, {} transactions", history.bytes / 1e6,
                  history.paths.size(), history.digest.transactions);
  Results results;
  for (const Measure& measure : options.measures) {
    fmt::print(stderr, "{}\n", measure.name);
    measure.run({history, options.repeats, options.tiny, results});
    Require(!testing::UnitTest::GetInstance()->Failed(), "every relay stopped cleanly");
    harness::WriteFile(options.json, results.ToJson(summary));
  }
}

void RaiseOpenFileLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace
}  // namespace binrelay::bench

int main(int argc, char** argv) {
  using namespace binrelay;
  constexpr int kSkipped = 77;
  if (!IsInstalled(bench::kSeries)) {
    fmt::print(stderr, "the suite needs MySQL 8.4; scripts/setup says how to get it\n");
    return harness::InCi() ? 1 : kSkipped;
  }
  std::signal(SIGPIPE, SIG_IGN);
  bench::RaiseOpenFileLimit();
  try {
    bench::Run(bench::ParseOptions(argc, argv));
  } catch (const std::exception& error) {
    fmt::print(stderr, "the benchmark failed: {}\n", error.what());
    return 1;
  }
}
