// Connector/J reads through the relay what it reads from the primary.

#include <gmock/gmock.h>

#include <algorithm>

#include "tests/e2e/clients/cdc_client.h"
#include "tests/e2e/clients/shop.h"

namespace binrelay::harness {
namespace {

class ConnectorJTest : public SeriesTest {};

TEST_P(ConnectorJTest, ReadsTheSameBeforeAndAfterARestartOfTheRelay) {
  const CdcProgram program = CdcProgram::Java("connectors", "PrintQueries");
  REQUIRE_CLIENT(program);
  RelayedPrimary servers(GetParam());
  const Shop shop(servers.primary, "shop");
  shop.Churn(servers.primary, "new");
  servers.relay.WaitUntilCaughtUp(servers.primary);
  CdcClient direct(program, servers.primary, {servers.primary.endpoint(), "shop"});
  CdcClient relayed(program, servers.primary, {servers.RelayEndpoint(true), "shop"});
  CdcClient local(program, servers.primary, {servers.RelayEndpoint(false), "shop"});
  for (CdcClient* client : {&direct, &relayed, &local}) client->Start();
  for (CdcClient* client : {&direct, &relayed, &local}) client->WaitFor("done");

  servers.relay.Stop();
  servers.relay.Start();
  for (CdcClient* client : {&relayed, &local}) {
    client->WaitUntil("reads again",
                      [&] { return std::ranges::count(client->Lines(), "done") > 1; });
  }

  std::vector<std::string> expected = direct.Lines();
  EXPECT_THAT(TagsOf(expected), testing::ElementsAre("#old", "#new_c"));
  EXPECT_THAT(relayed.Lines(), testing::ContainerEq(Concat(expected, expected)));
  // Without pass-through, all works up to the first statement that reads the table.
  const auto is_row = [](const std::string& line) { return line.starts_with("id="); };
  expected.erase(std::ranges::find_if(expected, is_row), expected.end());
  expected = Concat(expected, {"error 1235", "done"});
  EXPECT_THAT(local.Lines(), testing::ContainerEq(Concat(expected, expected)));
}

INSTANTIATE_FOR(ConnectorJTest,
                SeriesToRun({Series::kMySql84}, {Series::kMySql57, Series::kMySql80,
                                                 Series::kMySql84, Series::kMySql96}));

}  // namespace
}  // namespace binrelay::harness
