// The commands that read stored binlogs, each beside mysqlbinlog on the same files.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "bench/suite/measures.h"
#include "bench/suite/meters.h"
#include "tests/harness/paths.h"

namespace binrelay::bench {
namespace {

// What `mysqlbinlog -v` prints before each row, up to its table.
constexpr std::string_view kRowHeading = "^### (INSERT INTO|UPDATE|DELETE FROM) ";

// A stopped relay, whose folder holds all of `source` with its schema history.
std::unique_ptr<Relay> StoreOf(Server& source, bool tiny) {
  auto relay = RelayOf(source);
  if (!tiny) CpuSecondsOnceIdle(relay->process().pid());
  relay->Stop();
  return relay;
}

Arguments Binrelay(const std::string& command, const Relay& store, const Arguments& flags = {}) {
  return harness::Concat({harness::RelayProgram(), command, "--data-dir", store.data_dir()}, flags);
}

Arguments Mysqlbinlog(const Arguments& flags, const std::vector<std::string>& paths) {
  return harness::Concat(harness::Concat({BinlogProgram(kSeries), "--no-defaults"}, flags), paths);
}

// Without the events in base64, which nobody who reads rows needs.
Arguments DecodingMysqlbinlog(const std::vector<std::string>& paths) {
  return Mysqlbinlog({"-v", "--base64-output=DECODE-ROWS"}, paths);
}

ProgramCost CountLines(std::string_view pattern, const Arguments& program) {
  return CostOf(Pipeline(fmt::format(R"("$@" | LC_ALL=C grep -caE '{}')", pattern), program));
}

double CpuSecondsOfPrinting(const Arguments& program) {
  return CostOf(Pipeline(R"("$@" >/dev/null)", program)).cpu_seconds;
}

std::uint64_t RowsFound(std::string_view lines, const std::string& table) {
  std::uint64_t rows = 0;
  for (const std::string_view line : Split(Trim(lines), '\n')) {
    const nlohmann::json transaction = nlohmann::json::parse(line);
    if (!transaction.at("tables").contains(table)) continue;
    for (const char* op : {"insert", "update", "delete"})
      rows += transaction.at("tables").at(table).at(op).get<std::uint64_t>();
  }
  return rows;
}

}  // namespace

void MeasureTail(const Bench& bench) {
  const auto store = StoreOf(*ServerWith(bench.history), bench.tiny);
  const Arguments ours = Binrelay("tail", *store);
  const Arguments theirs = DecodingMysqlbinlog(bench.history.paths);
  const std::string rows = CountLines(kRowHeading, theirs).out;
  Require(CountLines(R"re(^\{"op":"(insert|update|delete)")re", ours).out == rows,
          "tail prints every row");
  const double count = std::stod(rows);
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const double rate = count / CpuSecondsOfPrinting(ours);
    bench.results.Add({"tail", "`tail` to JSON", "rows/CPU s", "mysqlbinlog -v", AtLeast(5)}, rate,
                      count / CpuSecondsOfPrinting(theirs));
  }
}

void MeasureFind(const Bench& bench) {
  const harness::TempDir folder;
  const auto source = ServerWith(bench.history.Tenfold(folder.path()));
  source->Execute("CREATE DATABASE quiet");
  source->Execute("CREATE TABLE quiet.t (id INT PRIMARY KEY)");
  source->Execute("INSERT INTO quiet.t VALUES (1), (2), (3)");
  source->Execute("DELETE FROM quiet.t WHERE id > 1");
  std::vector<std::string> paths;
  for (const std::string& name : source->Binlogs()) paths.push_back(source->PathOf(name));
  const auto store = StoreOf(*source, bench.tiny);

  struct Search {
    std::string kind, schema, table;
    double goal;
  };
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    for (const Search& search :
         {Search{"quiet", "quiet", "t", 0.01}, {"busy", "sbtest", "sbtest1", 0.1}}) {
      const std::string table = search.schema + "." + search.table;
      const ProgramCost ours = CostOf({Binrelay("find", *store, {"--include", table, "--json"})});
      const ProgramCost theirs =
          CountLines(fmt::format("{}`{}`.`{}`", kRowHeading, search.schema, search.table),
                     DecodingMysqlbinlog(paths));
      Require(RowsFound(ours.out, table) == std::stoull(theirs.out), "find counts every row");
      bench.results.Add({"find_" + search.kind, "`find` for a " + search.kind + " table in 1.3 GB",
                         "s", "mysqlbinlog -v and grep", AtMost(search.goal)},
                        ours.seconds, theirs.seconds);
    }
  }
}

// Nobody syncs each commit of a server that is being recovered.
void MeasureReplay(const Bench& bench) {
  const auto store = StoreOf(*ServerWith(bench.history), bench.tiny);
  const auto recovery_seconds = [&](const std::function<harness::Command(const Server&)>& command) {
    const Server target(kSeries, TargetOptions(false));
    const double seconds = CostOf(command(target)).seconds;
    RequireContents(target.root(), bench.history.contents);
    return seconds;
  };
  const auto ours = [&](const Server& target) {
    return harness::Command{Binrelay("replay", *store,
                                     {"--until", "2100-01-01 00:00:00", "--start", "earliest",
                                      "--target", UrlOf(target.root())})};
  };
  const auto theirs = [&](const Server& target) {
    return Pipeline(
        fmt::format(R"("$@" | '{}' --no-defaults --ssl-mode=DISABLED -h127.0.0.1 -P{} -uroot)",
                    ClientProgram(kSeries), target.port()),
        Mysqlbinlog({}, bench.history.paths));
  };
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const double seconds = recovery_seconds(ours);
    bench.results.Add({"replay", "Recovery by `replay --target`", "s", "mysqlbinlog piped to mysql",
                       AtMost(1 / 8.0)},
                      seconds, recovery_seconds(theirs));
  }
}

}  // namespace binrelay::bench
