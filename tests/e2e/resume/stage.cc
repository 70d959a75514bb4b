#include "tests/e2e/resume/stage.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>

namespace binrelay::harness {
namespace {

std::map<Series, std::deque<Replica>>& Pools() {
  static std::map<Series, std::deque<Replica>> pools;
  return pools;
}

void Wipe(Replica& server) {
  Promote(server);
  for (const Client::Row& row : server.sql().Query("SHOW DATABASES LIKE 'test%'")) {
    server.Execute("DROP DATABASE " + row.begin()->second);
  }
  if (server.series() != Series::kMariaDb) SetGtidMode(server, "ON");
  ResetBinlogs(server);
  if (server.series() == Series::kMariaDb) server.Execute("SET GLOBAL gtid_slave_pos = ''");
}

}  // namespace

void StageTest::TearDownTestSuite() { Pools().clear(); }

Replica& StageTest::NewServer() {
  std::deque<Replica>& pool = Pools()[GetParam()];
  if (borrowed_ == pool.size()) pool.emplace_back(GetParam());
  return pool[borrowed_++];
}

void StageTest::TearDown() {
  if (HasFailure()) return Pools().clear();  // They may be in any state. This prints their logs.
  for (std::size_t i = 0; i < borrowed_; ++i) Wipe(Pools()[GetParam()][i]);
}

void Route::LeadTo(int target_port) {
  Retarget(target_port);
  CutAll();
}

void ResetBinlogs(Server& server) {
  server.Execute(server.series() == Series::kMariaDb ? "RESET MASTER"
                                                     : "RESET BINARY LOGS AND GTIDS");
}

void SetGtidMode(Server& server, const std::string& mode) {
  const std::array<std::string, 4> modes = {"OFF", "OFF_PERMISSIVE", "ON_PERMISSIVE", "ON"};
  const auto goal = std::ranges::find(modes, mode);
  for (auto at = std::ranges::find(modes, server.sql().Value("SELECT @@gtid_mode")); at != goal;) {
    at += at < goal ? 1 : -1;
    server.Execute("SET GLOBAL gtid_mode = " + *at);
  }
}

void Promote(Replica& replica) {
  if (replica.series() == Series::kMariaDb) {
    replica.Execute("STOP ALL SLAVES");
    for (const Client::Row& channel : replica.sql().Query("SHOW ALL SLAVES STATUS")) {
      replica.Execute("RESET SLAVE '" + channel.at("Connection_name") + "' ALL");
    }
  } else {
    replica.StopReplication();
    replica.Execute("RESET REPLICA ALL");
  }
  replica.Execute("SET GLOBAL read_only = OFF");
}

void InsertLargeTransaction(Client& client, const std::string& table, int rows) {
  client.Execute("BEGIN");
  for (int row = 0; row < rows; ++row) {
    client.Execute("INSERT INTO " + table + " VALUES (REPEAT(UUID(), 1000))");
  }
  client.Execute("COMMIT");
}

std::future<void> StartLoad(const Server& primary, const std::string& table, int transactions) {
  return std::async(std::launch::async, [root = primary.root(), table, transactions] {
    Client client(root);
    for (int i = 0; i < transactions; ++i) {
      if (i % 100 == 20) InsertLargeTransaction(client, table, 35);
      if (i == transactions / 2) client.Execute("FLUSH BINARY LOGS");
      client.Execute("INSERT INTO " + table + " VALUES (UUID()), (REPEAT(UUID(), 20))");
    }
  });
}

}  // namespace binrelay::harness
