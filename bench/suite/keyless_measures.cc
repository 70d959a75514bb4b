// Tables without a key, where finding a row costs a scan.

#include <fmt/format.h>

#include <array>
#include <functional>

#include "bench/suite/measures.h"
#include "bench/suite/meters.h"
#include "tests/harness/mysql/contents.h"
#include "tests/harness/paths.h"
#include "tests/harness/programs.h"

namespace binrelay::bench {
namespace {

void FillKeyless(Server& server, int rows) {
  server.Execute("DROP DATABASE IF EXISTS keyless");
  server.Execute("CREATE DATABASE keyless");
  server.Execute("CREATE TABLE keyless.t (a INT, b INT, note VARCHAR(40))");
  server.Execute("SET cte_max_recursion_depth = 10000000");
  server.Execute(fmt::format(
      "INSERT INTO keyless.t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE "
      "i < {}) SELECT i, i % 100, CONCAT('note ', i * 7919) FROM n",
      rows));
}

void RequireSameKeyless(const Server& source, const Server& target) {
  const auto is_data = [](const std::string& database) { return database == "keyless"; };
  Require(harness::ReadContents(source.root(), is_data) ==
              harness::ReadContents(target.root(), is_data),
          "the target ends with the source's rows");
}

struct KeylessTimes {
  double update = 0;
  double deletion = 0;
};

// From the source's commit until the target has the change.
KeylessTimes ChangeEveryRow(Server& source, const Server& target, int rows,
                            const std::function<void()>& await_applied) {
  const auto seconds_for = [&](const std::string& change) {
    source.Execute(change);
    const auto start = Clock::now();
    await_applied();
    const double seconds = SecondsSince(start);
    RequireSameKeyless(source, target);
    return seconds;
  };
  FillKeyless(source, rows);
  await_applied();
  return {seconds_for("UPDATE keyless.t SET b = b + 1"), seconds_for("DELETE FROM keyless.t")};
}

using KeylessSizes = std::array<int, 2>;

std::array<KeylessTimes, 2> RelayTimes(KeylessSizes rows) {
  Server source(kSeries, ServerOptions());
  const Server target(kSeries, ServerOptions());
  const Relay relay({UrlOf(source.endpoint()), {"--target", UrlOf(target.root())}});
  const auto await = [&] { AwaitApplied(relay, source); };
  return {ChangeEveryRow(source, target, rows[0], await),
          ChangeEveryRow(source, target, rows[1], await)};
}

// It uses the hash scan, which is the default of MySQL 8.
std::array<KeylessTimes, 2> NativeTimes(KeylessSizes rows) {
  Server source(kSeries, ServerOptions());
  Replica target(kSeries, ServerOptions());
  target.FollowByGtid(source.endpoint());
  const auto await = [&] {
    const BinlogStatus end = source.Status();
    PollUntil("the replica catches up", [&] { return target.Applied().position == end.position; });
  };
  return {ChangeEveryRow(source, target, rows[0], await),
          ChangeEveryRow(source, target, rows[1], await)};
}

struct DiffTimes {
  double plain = 0;
  double with_fix = 0;  // Writing the script, and running it.
};

// A changed row is two differences: one that is missing, and one too many.
DiffTimes DiffKeyless(Server& source, Server& target, int rows) {
  FillKeyless(source, rows);
  FillKeyless(target, rows);
  target.Execute("UPDATE keyless.t SET note = 'wrong' WHERE a % 50 = 0");
  const auto diff = [&](const Arguments& flags) {
    harness::Process process(
        {harness::Concat({harness::RelayProgram(), "diff", "--source", UrlOf(source.root()),
                          "--target", UrlOf(target.root())},
                         flags)});
    PollUntil("diff ends", [&] { return !process.IsRunning(); });
    Require(process.Out().ends_with(fmt::format("differences: {}\n", rows / 50 * 2)),
            "diff finds every difference: " + process.Err());
  };
  DiffTimes times;
  auto start = Clock::now();
  diff({});
  times.plain = SecondsSince(start);

  const harness::TempDir folder;
  start = Clock::now();
  diff({"--fix", folder / "fix.sql"});
  harness::CheckedOutput(
      harness::RunMysql(kSeries, target.root(), harness::ReadFile(folder / "fix.sql")));
  times.with_fix = SecondsSince(start);
  RequireSameKeyless(source, target);
  return times;
}

}  // namespace

void MeasureKeyless(const Bench& bench) {
  const KeylessSizes rows = bench.tiny ? KeylessSizes{60, 600} : KeylessSizes{5'000, 50'000};
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const std::array<KeylessTimes, 2> ours = RelayTimes(rows);
    const std::array<KeylessTimes, 2> native = NativeTimes(rows);
    const auto add = [&](const std::string& id, std::string_view verb,
                         double KeylessTimes::* time) {
      const auto title = [verb](int count) {
        return fmt::format("One {} of all {} rows of a keyless table", verb, count);
      };
      bench.results.Add({id + "_small", title(rows[0]), "s", "a replica", AtMost(3)}, ours[0].*time,
                        native[0].*time);
      bench.results.Add({id, title(rows[1]), "s", "a replica", AtMost(3)}, ours[1].*time,
                        native[1].*time);
      bench.results.Add({id + "_growth", title(rows[1]), "s", "a tenth of the rows", kLinear},
                        ours[1].*time, ours[0].*time);
    };
    add("keyless_update", "UPDATE", &KeylessTimes::update);
    add("keyless_delete", "DELETE", &KeylessTimes::deletion);
  }
}

void MeasureKeylessDiff(const Bench& bench) {
  const int rows = bench.tiny ? 1'000 : 500'000;
  Server source(kSeries, ServerOptions());
  Server target(kSeries, ServerOptions());
  const std::string title = fmt::format("diff of {} keyless rows, 2% wrong", rows);
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const DiffTimes tenth = DiffKeyless(source, target, rows / 10);
    const DiffTimes all = DiffKeyless(source, target, rows);
    bench.results.Add({"keyless_diff", title, "s", "a tenth of the rows", kLinear}, all.plain,
                      tenth.plain);
    bench.results.Add({"keyless_fix", title + ", and its fix", "s", "a tenth of the rows", kLinear},
                      all.with_fix, tenth.with_fix);
  }
}

}  // namespace binrelay::bench
