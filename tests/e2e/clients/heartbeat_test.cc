// Percona Toolkit's pt-heartbeat works through the relay, with the option that the manual names.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/e2e/clients/cdc_client.h"
#include "tests/e2e/clients/shop.h"

namespace binrelay::harness {
namespace {

class PtHeartbeatTest : public SeriesTest {};

TEST_P(PtHeartbeatTest, ItReadsTheSourcesHeartbeat) {
  RelayedPrimary servers(GetParam());
  const auto run = [](const Endpoint& server, const Arguments& options) {
    return CheckedOutput(
        RunCommand({Concat({"pt-heartbeat", "--no-version-check", "--utc", "--database=percona",
                            "--host=" + server.host, fmt::format("--port={}", server.port),
                            "--user=" + server.user, "--password=" + server.password},
                           options)}));
  };
  servers.primary.Execute("CREATE DATABASE percona");
  run(CreateAccount(servers.primary, "beat", "ALL"),
      {"--update", "--create-table", "--run-time=1"});
  servers.primary.Execute(
      "UPDATE percona.heartbeat SET ts = UTC_TIMESTAMP() - INTERVAL 10010 SECOND");
  servers.relay.WaitUntilCaughtUp(servers.primary);

  const std::string id = servers.primary.sql().Value("SELECT @@server_id");
  EXPECT_THAT(run(servers.RelayEndpoint(true),
                  {"--check", "--master-server-id=" + id, "--print-master-server-id"}),
              testing::MatchesRegex("10[0-9]{3}\\.[0-9]+ " + id + "\n"));
}

// Debian's release sends SHOW MASTER STATUS, which MySQL 8.4 no longer has.
INSTANTIATE_FOR(PtHeartbeatTest, std::array{Series::kMariaDb});

}  // namespace
}  // namespace binrelay::harness
