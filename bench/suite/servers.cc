#include "bench/suite/servers.h"

#include <fmt/format.h>

#include <filesystem>

#include "bench/suite/meters.h"

namespace binrelay::bench {

// InnoDB's own log threads spin while they wait, which on few cores slows every commit.
Arguments ServerOptions(const Arguments& more) {
  return harness::Concat({"--innodb-log-writer-threads=OFF", "--innodb-buffer-pool-size=512M",
                          "--innodb-redo-log-capacity=512M", "--max-connections=2000",
                          "--binlog-expire-logs-seconds=0"},
                         more);
}

Arguments TargetOptions(bool syncs, const Arguments& more) {
  return ServerOptions(
      harness::Concat({fmt::format("--sync-binlog={}", syncs ? 1 : 0),
                       fmt::format("--innodb-flush-log-at-trx-commit={}", syncs ? 1 : 2)},
                      more));
}

void RequireContents(const Endpoint& target, const harness::Contents& contents) {
  const auto is_data = [](const std::string& database) { return database != "binrelay"; };
  Require(harness::ReadContents(target, is_data) == contents,
          "the target ends with the source's rows");
}

std::unique_ptr<Server> ServerWith(const History& history) {
  namespace fs = std::filesystem;
  auto server = std::make_unique<Server>(kSeries, ServerOptions());
  const std::vector<std::string> own = server->Binlogs();
  server->Stop();
  for (const std::string& name : own) fs::remove(server->PathOf(name));

  std::string index;
  for (const fs::path path : history.paths) {
    fs::copy_file(path, server->PathOf(path.filename()));
    index += "./" + path.filename().string() + "\n";
  }
  const std::string stem = fs::path(history.paths.front()).stem();
  harness::WriteFile(server->PathOf(stem + ".index"), index);
  server->Start(
      {"--log-bin=" + stem, history.waypoints.empty() ? "--gtid-mode=OFF" : "--gtid-mode=ON"});
  return server;
}

void Sysbench(const Server& server, int table_size, const Arguments& step) {
  const Arguments options = {"sysbench",
                             "oltp_write_only",
                             "--mysql-host=127.0.0.1",
                             fmt::format("--mysql-port={}", server.port()),
                             "--mysql-user=root",
                             "--rand-type=uniform",
                             "--tables=4",
                             fmt::format("--table-size={}", table_size)};
  harness::CheckedOutput(harness::RunCommand({harness::Concat(options, step)}));
}

pid_t ProcessOf(Server& server) {
  return std::stoi(harness::ReadFile(server.sql().Value("SELECT @@pid_file")));
}

std::unique_ptr<Relay> RelayOf(Server& source, const Arguments& flags) {
  auto relay = std::make_unique<Relay>(harness::RelayOptions{UrlOf(source.endpoint()), flags});
  const BinlogStatus end = source.Status();
  PollUntil("the relay catches up", [&] { return relay->Status().durable == end; });
  return relay;
}

void Restart(Relay& relay) {
  relay.Stop();
  relay.Start();
  relay.WaitForState("following");
}

void AwaitApplied(const Relay& relay, Server& source) {
  const BinlogStatus end = source.Status();
  PollUntil("the applier catches up", [&] {
    const harness::RelayStatus::Applier applier = relay.Status().applier;
    Require(applier.state != "stopped", "the applier goes on: " + applier.error);
    return applier.applied == end;
  });
}

void StartReceiver(Replica& replica, const Endpoint& source, const BinlogStatus& start) {
  replica.Execute(fmt::format(
      "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '{}', SOURCE_PORT = {}, SOURCE_USER = '{}', "
      "SOURCE_PASSWORD = '{}', GET_SOURCE_PUBLIC_KEY = 1, SOURCE_LOG_FILE = '{}', "
      "SOURCE_LOG_POS = {}",
      source.host, source.port, source.user, source.password, start.file, start.position));
  replica.Execute("START REPLICA IO_THREAD");
}

}  // namespace binrelay::bench
