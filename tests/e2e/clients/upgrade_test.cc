// Replicas of the next series follow an older source through the relay, as during an upgrade.

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/e2e/clients/cdc_client.h"
#include "tests/e2e/clients/shop.h"
#include "tests/harness/mysql/replica.h"

namespace binrelay::harness {
namespace {

Series NextSeries(Series series) { return *(std::ranges::find(kAllSeries, series) + 1); }

// The parameter is the series of the source.
class NewerReplicaTest : public SeriesTest {};

TEST_P(NewerReplicaTest, FollowsByPositionAndThenByGtid) {
  REQUIRE_SERIES(NextSeries(GetParam()));
  Server primary(GetParam());
  Relay relay(primary.endpoint());
  Replica replica(NextSeries(GetParam()));
  const Shop shop(primary, "upgraded");
  relay.WaitUntilCaughtUp(primary);
  const auto write_across_a_restart = [&](const std::string& name) {
    shop.Churn(primary, name + "_up");
    replica.WaitUntilCaughtUp(primary);
    relay.Stop();
    shop.Churn(primary, name + "_down");
    primary.Rotate();
    shop.Insert(primary, name);
    relay.Start();
    replica.WaitUntilCaughtUp(primary);
    // The series print column types differently, so SameContents() would not do.
    const std::string select = "SELECT * FROM upgraded.items ORDER BY id";
    EXPECT_EQ(replica.sql().Query(select), primary.sql().Query(select));
    EXPECT_EQ(replica.Status().gtid_set, primary.Status().gtid_set);
  };

  replica.FollowByPosition(relay.endpoint());
  write_across_a_restart("position");
  shop.AddColumn(primary);
  replica.FollowByGtid(relay.endpoint());
  write_across_a_restart("gtid");
  EXPECT_EQ(replica.sql().Value("SELECT COUNT(stock) FROM upgraded.items"), "7");
}

INSTANTIATE_FOR(NewerReplicaTest, std::array{Series::kMySql57, Series::kMySql80, Series::kMySql84});

}  // namespace
}  // namespace binrelay::harness
