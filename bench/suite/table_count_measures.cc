// How the applier's cost grows with the number of tables.

#include <fmt/format.h>

#include "bench/suite/measures.h"
#include "bench/suite/meters.h"
#include "tests/harness/mysql/contents.h"
#include "tests/harness/paths.h"

namespace binrelay::bench {
namespace {

// Each table refers to the one before.
void CreateChainOfTables(Server& source, int tables) {
  source.Execute("CREATE DATABASE chain");
  source.Execute("USE chain");
  for (int i = 0; i < tables; ++i) {
    const std::string key =
        i == 0 ? "" : fmt::format(", FOREIGN KEY (p) REFERENCES t{} (id) ON DELETE CASCADE", i - 1);
    source.Execute(fmt::format("CREATE TABLE t{} (id INT PRIMARY KEY, p INT{})", i, key));
    source.Execute(fmt::format("INSERT INTO t{} VALUES (1, 1), (2, NULL)", i));
  }
}

double ChainSeconds(Server& source, const Arguments& flags) {
  const Server target(kSeries, ServerOptions());
  const auto start = Clock::now();
  const Relay relay(
      {UrlOf(source.root()), harness::Concat({"--target", UrlOf(target.root())}, flags)});
  AwaitApplied(relay, source);
  PollUntil("the copy ends", [&] { return relay.Status().applier.copy_phase.empty(); });
  const double seconds = SecondsSince(start);
  const auto is_data = [](const std::string& database) { return database == "chain"; };
  Require(harness::ReadContents(source.root(), is_data) ==
              harness::ReadContents(target.root(), is_data),
          "the target ends with the source's rows");
  return seconds;
}

// The shards are altered while the relay is stopped, so that the source's time is left out.
double AlterShardsSeconds(int shards) {
  Server source(kSeries, ServerOptions());
  Server target(kSeries, ServerOptions());
  source.Execute("CREATE DATABASE shop");
  for (int i = 0; i < shards; ++i)
    source.Execute(fmt::format("CREATE TABLE shop.part_{} (id INT PRIMARY KEY)", i));
  const harness::TempDir folder;
  harness::WriteFile(folder / "routes.toml",
                     "[[route]]\nfrom = 'shop.part_*'\nto = 'shop.whole'\n");
  Relay relay({UrlOf(source.root()),
               {"--target", UrlOf(target.root()), "--config", folder / "routes.toml"}});
  AwaitApplied(relay, source);
  relay.Stop();
  for (int i = 0; i < shards; ++i) {
    source.Execute(fmt::format("ALTER TABLE shop.part_{} ADD n INT", i));
    source.Execute(fmt::format("INSERT INTO shop.part_{0} VALUES ({0}, {0})", i));
  }
  const auto start = Clock::now();
  relay.Start();
  AwaitApplied(relay, source);
  const double seconds = SecondsSince(start);
  Require(
      target.sql().Value("SELECT COUNT(*) FROM shop.whole WHERE n = id") == std::to_string(shards),
      "the target ends with every shard's row");
  return seconds;
}

}  // namespace

void MeasureForeignKeys(const Bench& bench) {
  const int tables = bench.tiny ? 20 : 2'000;
  Server large(kSeries, ServerOptions());
  Server small(kSeries, ServerOptions());
  CreateChainOfTables(large, tables);
  CreateChainOfTables(small, tables / 10);
  const auto measure = [&](const std::string& id, std::string_view verb, const Arguments& flags) {
    const double seconds = ChainSeconds(large, flags);
    bench.results.Add({id, fmt::format("{} {} tables with foreign keys", verb, tables), "s",
                       "a tenth of the tables", kLinear},
                      seconds, ChainSeconds(small, flags));
  };
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    measure("foreign_keys_apply", "Create and fill", {});
    measure("foreign_keys_snapshot", "Snapshot of", {"--snapshot"});
  }
}

void MeasureShards(const Bench& bench) {
  const int shards = bench.tiny ? 20 : 1'000;
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const double seconds = AlterShardsSeconds(shards);
    bench.results.Add({"shards_alter", fmt::format("One ALTER on {} merged shards", shards), "s",
                       "a tenth of the shards", kLinear},
                      seconds, AlterShardsSeconds(shards / 10));
  }
}

}  // namespace binrelay::bench
