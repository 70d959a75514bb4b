// What TiDB spends on the applier's statements. scripts/bench starts one, if it finds the program.

#include <fmt/format.h>

#include <cstdlib>
#include <future>

#include "bench/suite/measures.h"
#include "bench/suite/meters.h"

namespace binrelay::bench {
namespace {

constexpr std::size_t kConnections = 4, kRowsInCommit = 100;

// Every row is inserted, then updated, and every other is deleted. No phase has a row twice.
using Phases = std::vector<std::vector<std::string>>;

Phases WorkloadOf(int rows, bool has_composite_key) {
  Phases phases(3);
  for (int id = 0; id < rows; ++id) {
    const std::string key = fmt::format(
        has_composite_key ? fmt::runtime("shop = {1} AND id = {0}") : fmt::runtime("id = {0}"), id,
        id % 50);
    phases[0].push_back(fmt::format("INSERT INTO load_test.t VALUES ({}, {}, 0, 'order number {}')",
                                    id % 50, id, id));
    phases[1].push_back(fmt::format("UPDATE load_test.t SET total = {} WHERE {}", id + 1, key));
    if (id % 2 == 0) phases[2].push_back("DELETE FROM load_test.t WHERE " + key);
  }
  return phases;
}

void CreateTable(Client& server, bool has_composite_key) {
  server.Execute("CREATE DATABASE load_test");
  server.Execute(fmt::format(
      "CREATE TABLE load_test.t (shop INT, id INT, total INT, note VARCHAR(100), PRIMARY KEY ({}))",
      has_composite_key ? "shop, id" : "id"));
}

// Each connection takes every fourth run of 100 statements.
void RunRowByRow(const Endpoint& server, const std::vector<std::string>& statements) {
  const auto run = [&](std::size_t connection) {
    Client client(server);
    for (std::size_t first = connection * kRowsInCommit; first < statements.size();
         first += kConnections * kRowsInCommit) {
      client.Execute("BEGIN");
      for (std::size_t i = first; i < std::min(first + kRowsInCommit, statements.size()); ++i)
        client.Execute(statements[i]);
      client.Execute("COMMIT");
    }
  };
  std::vector<std::future<void>> running(kConnections);
  for (std::size_t i = 0; i < kConnections; ++i)
    running[i] = std::async(std::launch::async, run, i);
  for (auto& each : running) each.get();
}

class Tidb {
 public:
  Tidb(int port, pid_t process) : root_{port, "root", ""}, process_(process) {}

  // The relay is down while the source writes, so TiDB's idle time does not count.
  double ApplierCpuSeconds(const Phases& phases, bool has_composite_key) {
    Server source(kSeries, ServerOptions());
    CreateTable(source.sql(), has_composite_key);
    Relay relay({UrlOf(source.endpoint()), {"--target", UrlOf(root_)}});
    AwaitApplied(relay, source);
    relay.Stop();
    for (const std::vector<std::string>& phase : phases) RunRowByRow(source.root(), phase);
    const double before = CpuSeconds(process_);
    relay.Start();
    AwaitApplied(relay, source);
    const double seconds = CpuSeconds(process_) - before;
    relay.Stop();
    expected_ = source.sql().Query(kAllRows);
    CheckAndClear();
    return seconds;
  }

  double RowByRowCpuSeconds(const Phases& phases, bool has_composite_key) {
    CreateTable(sql_, has_composite_key);
    const double before = CpuSeconds(process_);
    for (const std::vector<std::string>& phase : phases) RunRowByRow(root_, phase);
    const double seconds = CpuSeconds(process_) - before;
    CheckAndClear();
    return seconds;
  }

 private:
  static constexpr const char* kAllRows = "SELECT * FROM load_test.t ORDER BY id";

  void CheckAndClear() {
    Require(sql_.Query(kAllRows) == expected_, "TiDB ends with the source's rows");
    sql_.Execute("DROP DATABASE load_test");
    sql_.Execute("DROP DATABASE IF EXISTS binrelay");
  }

  Endpoint root_;
  pid_t process_;
  Client sql_{root_};
  std::vector<Client::Row> expected_;
};

}  // namespace

void MeasureTidb(const Bench& bench) {
  const char* const port = std::getenv("BINRELAY_TIDB_PORT");
  const char* const process = std::getenv("BINRELAY_TIDB_PID");
  if (port == nullptr || process == nullptr)
    return fmt::print(stderr, "  left out: it needs tidb-server\n");
  Tidb tidb(std::stoi(port), std::stoi(process));
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    for (const bool is_composite : {false, true}) {
      const Phases phases = WorkloadOf(bench.tiny ? 200 : 40'000, is_composite);
      const double ours = tidb.ApplierCpuSeconds(phases, is_composite);
      bench.results.Add(
          {is_composite ? "tidb_composite" : "tidb",
           is_composite ? "The same with a composite key" : "TiDB's CPU for 100,000 changes", "s",
           "a statement for each row", AtMost(1 / 12.0)},
          ours, tidb.RowByRowCpuSeconds(phases, is_composite));
    }
  }
}

}  // namespace binrelay::bench
