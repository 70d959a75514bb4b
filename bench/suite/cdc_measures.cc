// `tail` beside other programs that turn a binlog into lines of text.

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <utility>

#include "bench/suite/measures.h"
#include "bench/suite/meters.h"
#include "tests/e2e/clients/cdc_client.h"
#include "tests/harness/paths.h"

namespace binrelay::bench {
namespace {

using harness::CdcProgram;

// A client that is halted while the source writes, and so reads the changes at its best speed.
class HaltedClient {
 public:
  HaltedClient(std::string id, std::string name, const CdcProgram& program, Server& source)
      : id_(std::move(id)),
        name_(std::move(name)),
        client_(program, source, {source.root(), "sbtest"}) {
    client_.Start();
  }

  const std::string& id() const { return id_; }
  const std::string& name() const { return name_; }

  void WaitFor(const std::string& mark) { client_.WaitFor(mark); }

  void HaltAfter(const std::string& mark) {
    client_.WaitFor(mark);
    lines_ = client_.Lines().size();
    client_.process().Signal(SIGSTOP);
  }

  double CpuSecondsUntil(const std::string& mark, std::size_t rows) {
    const double before = CpuSeconds(client_.process().pid());
    client_.process().Signal(SIGCONT);
    client_.WaitFor(mark);
    const double seconds = CpuSeconds(client_.process().pid()) - before;
    Require(client_.Lines().size() - lines_ == rows, name_ + " prints every row");
    return seconds;
  }

 private:
  std::string id_;
  std::string name_;
  harness::CdcClient client_;
  std::size_t lines_ = 0;
};

std::list<HaltedClient> StartClients(Server& source, bool tiny) {
  const CdcProgram python = CdcProgram::Python();
  CdcProgram debezium = CdcProgram::Java("debezium", "PrintChanges");
  // With Java's optimising compiler, and without a warning for each row that its metrics miss.
  std::ranges::replace(debezium.command.arguments, std::string("-XX:TieredStopAtLevel=1"),
                       std::string("-Dorg.slf4j.simpleLogger.defaultLogLevel=error"));
  std::list<HaltedClient> clients;
  if (python.IsBuilt())
    clients.emplace_back("tail_python", "python-mysql-replication", python, source);
  if (debezium.IsBuilt() && !tiny)
    clients.emplace_back("tail_debezium", "Debezium", debezium, source);
  return clients;
}

std::string WriteMark(Server& source) {
  std::string mark = "mark" + source.sql().Value("SELECT UUID_SHORT()");
  source.Execute(fmt::format("INSERT INTO sbtest.marks VALUES ('{}')", mark));
  return mark;
}

}  // namespace

void MeasureCdc(const Bench& bench) {
  Server source(kSeries, ServerOptions({"--net-write-timeout=3600", "--binlog-row-metadata=FULL"}));
  source.Execute("CREATE DATABASE sbtest");
  source.Execute("CREATE TABLE sbtest.marks (mark VARCHAR(40) PRIMARY KEY)");
  Sysbench(source, 200, {"prepare"});
  std::list<HaltedClient> clients = StartClients(source, bench.tiny);
  if (clients.empty()) return fmt::print(stderr, "  left out: it needs `scripts/setup clients`\n");
  const std::string in_snapshot = WriteMark(source);
  for (HaltedClient& client : clients) client.WaitFor(in_snapshot);

  const int transactions = bench.tiny ? 50 : 25'000;
  const std::size_t rows = 4U * static_cast<std::size_t>(transactions) + 1;
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const std::string first = WriteMark(source);
    for (HaltedClient& client : clients) client.HaltAfter(first);
    const BinlogStatus start = source.Status();
    Sysbench(source, 200, {"--time=0", fmt::format("--events={}", transactions), "run"});
    const std::string last = WriteMark(source);

    const auto relay = RelayOf(source);
    if (!bench.tiny) CpuSecondsOnceIdle(relay->process().pid());
    relay->Stop();
    const ProgramCost ours =
        CostOf({{harness::RelayProgram(), "tail", "--data-dir", relay->data_dir(), "--start",
                 fmt::format("{}:{}", start.file, start.position)}});
    // Each transaction also has a line that says where it ends.
    Require(std::cmp_equal(std::ranges::count(ours.out, '\n') - transactions - 1, rows),
            "tail prints every row");
    const auto count = static_cast<double>(rows);
    for (HaltedClient& client : clients) {
      bench.results.Add({client.id(), "`tail` to JSON", "rows/CPU s", client.name(), AtLeast(1)},
                        count / ours.cpu_seconds, count / client.CpuSecondsUntil(last, rows));
    }
  }
}

}  // namespace binrelay::bench
