#include "bench/suite/servers.h"

#include <fmt/format.h>

#include <filesystem>

#include "bench/suite/meters.h"

namespace binrelay::bench {

Arguments ServerOptions(const Arguments& more) {
  return harness::Concat({"--innodb-buffer-pool-size=512M", "--innodb-redo-log-capacity=512M",
                          "--max-connections=2000", "--binlog-expire-logs-seconds=0"},
                         more);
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
