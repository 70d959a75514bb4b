// Consumers that are ahead of the relay, behind what it has, or whose GTID sets are not one run.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/e2e/resume/checks.h"
#include "tests/e2e/resume/stage.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

class ConsumerEdgeTest : public StageTest {
 protected:
  // Adds a named channel, beside the replica's unnamed one.
  static void AlsoFollow(Replica& replica, const Server& source) {
    const Endpoint from = source.endpoint();
    const std::string login = fmt::format(
        "{0}_HOST = '{1}', {0}_PORT = {2}, {0}_USER = '{3}', "
        "{0}_PASSWORD = '{4}'",
        IsMariaDb() ? "MASTER" : "SOURCE", from.host, from.port, from.user, from.password);
    if (IsMariaDb()) {
      replica.Execute("CHANGE MASTER 'second' TO " + login + ", MASTER_USE_GTID = slave_pos");
      replica.Execute("START SLAVE 'second'");
    } else {
      replica.Execute("CHANGE REPLICATION SOURCE TO " + login +
                      ", SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1 FOR CHANNEL 'second'");
      replica.Execute("START REPLICA FOR CHANNEL 'second'");
    }
  }
};
INSTANTIATE_FOR_BOTH_FLAVORS(ConsumerEdgeTest);

TEST_P(ConsumerEdgeTest, AConsumerAheadOfTheRelayWaits) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  for (const bool is_connected : {true, false}) {
    WaitUntilStored(relay, primary);
    WaitForConsumers(relay, 0);
    is_connected ? route.Stall() : route.Break();
    const BinlogStatus in_this_file = InsertRows(primary, table, 2)[1];
    primary.Rotate();
    const BinlogStatus in_the_next = InsertRows(primary, table, 2)[1];

    std::vector<std::pair<Dump, Gtids>> consumers;
    for (const BinlogStatus& place : {in_this_file, in_the_next}) {
      for (const auto request : {DumpRequest::At, DumpRequest::After}) {
        const auto id = static_cast<std::uint32_t>(11 + consumers.size());
        consumers.emplace_back(Dump(relay.endpoint(), request(place).Blocking(id)),
                               GtidsAfter(primary.endpoint(), place));
      }
    }
    WaitForConsumers(relay, consumers.size());
    route.Retarget(primary.port());
    route.Resume();
    for (auto& [dump, wanted] : consumers) EXPECT_EQ(NextGtids(dump, wanted.size()), wanted);
  }
}

TEST_P(ConsumerEdgeTest, AReplicaMovesFromThePrimaryToARelayThatLags) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  WaitUntilStored(relay, primary);
  route.Break();
  InsertRows(primary, table, 3);
  Replica& replica = NewServer();
  replica.FollowByGtid(primary.endpoint());
  replica.WaitUntilCaughtUp(primary);
  replica.FollowByGtid(relay.endpoint());
  WaitForConsumers(relay, 1);

  InsertRows(primary, table, 3);
  route.LeadTo(primary.port());
  replica.WaitUntilCaughtUp(primary);
  EXPECT_TRUE(SameContents(primary, replica));
}

TEST_P(ConsumerEdgeTest, AConsumerAheadOfTheSourceItselfIsRefusedOnceThatIsKnown) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  const BinlogStatus end = WaitUntilStored(relay, primary);
  route.Break();
  WaitForError(relay, "connecting", "");
  const BinlogStatus beyond{end.file, end.position + 1000, end.gtid_set + "0"};
  Dump by_gtid(relay.endpoint(), DumpRequest::After(beyond).Blocking(/*id=*/11));
  Dump by_position(relay.endpoint(), DumpRequest::At(beyond).Blocking(/*id=*/12));
  WaitForConsumers(relay, 2);

  route.LeadTo(primary.port());
  EXPECT_TRUE(IsRefused(Drain(by_gtid), IsMariaDb() ? "not in the master's binlog" : "more GTIDs"));
  EXPECT_TRUE(IsRefused(Drain(by_position), "to start replication from"));
}

TEST_P(ConsumerEdgeTest, AConsumerBehindTheOldestStoredFileIsToldWhatItMisses) {
  Server& primary = NewServer();
  const std::vector<BinlogStatus> places = InsertRows(primary, CreateTable(primary, "t"), 3);
  const Gtids missed = GtidsAfter(primary.endpoint(), places[2]);
  primary.Rotate();
  InsertRows(primary, "test.t", 2);
  Relay relay({.source = primary.endpoint().Url(), .flags = {"--start", "latest"}});
  EXPECT_TRUE(Mirrors(relay, primary, DumpRequest::After(places[3])));

  const Served served = Drain(relay.endpoint(), DumpRequest::After(places[2]));
  EXPECT_TRUE(IsRefused(served, "purged"));
  EXPECT_THAT(served.refusal, HasSubstr("'" + missed.at(0) + "'"));
  EXPECT_TRUE(IsRefused(Drain(relay.endpoint(), DumpRequest::At(places[2])), "Could not find"));
}

TEST_P(ConsumerEdgeTest, ASourceThatIsAReplicaOfSeveral) {
  Server& left = NewServer();
  Server& right = NewServer();
  Replica& source = NewServer();
  if (IsMariaDb()) {
    right.Execute("SET gtid_domain_id = 2");
    source.Execute("SET gtid_domain_id = 3");
  }
  source.FollowByGtid(left.endpoint());
  AlsoFollow(source, right);
  Route route(source.port());
  Relay relay({.source = route.url()});

  const std::vector<std::pair<Server*, std::string>> writers = {
      {&left, "test_left"}, {&right, "test_right"}, {&source, "test_own"}};
  for (const auto& [server, database] : writers) {
    server->Execute("CREATE DATABASE " + database);
    server->Execute("CREATE TABLE " + database + ".t (body BLOB)");
  }
  std::vector<BinlogStatus> places;
  for (int round = 0; round < 3; ++round) {
    for (const auto& [server, database] : writers) {
      InsertRows(*server, database + ".t", 2);
      if (server != &source) source.WaitUntilCaughtUp(*server);
      places.push_back(source.Status());
    }
    source.Rotate();
    route.CutAll();
  }
  EXPECT_TRUE(Mirrors(relay, source));
  // A consumer may also have gone further with one writer than with the others.
  places.push_back(left.Status());
  places.push_back(right.Status());
  for (const BinlogStatus& place : places) {
    EXPECT_EQ(GtidsAfter(relay.endpoint(), place), GtidsAfter(source.endpoint(), place)) << place;
  }
  Replica& replica = NewServer();
  replica.FollowByGtid(relay.endpoint());
  replica.WaitUntilCaughtUp(source);
  EXPECT_TRUE(SameContents(source, replica));
  if (IsMariaDb()) {
    right.Execute("SET gtid_domain_id = 0");
    source.Execute("SET gtid_domain_id = 0");
  }
}

constexpr const char* kForeign = "00000000-aaaa-bbbb-cccc-000000000001";
constexpr const char* kUnknown = "00000000-aaaa-bbbb-cccc-000000000002";

class GtidSetEdgeTest : public StageTest {
 protected:
  static void InsertAs(Server& primary, const std::string& table, int foreign_number) {
    primary.Execute(fmt::format("SET gtid_next = '{}:{}'", kForeign, foreign_number));
    primary.Execute("INSERT INTO " + table + " VALUES (UUID())");
    primary.Execute("SET gtid_next = AUTOMATIC");
  }
};
INSTANTIATE_FOR_MYSQL(GtidSetEdgeTest);

TEST_P(GtidSetEdgeTest, SetsWithHolesAndForeignUuidsGetWhatThePrimaryWouldSend) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  for (const int foreign : {7, 3, 20, 4}) {
    InsertRows(primary, table, 4, 300'000);
    InsertAs(primary, table, foreign);
    if (foreign == 3) primary.Rotate();
  }
  EXPECT_TRUE(Mirrors(relay, primary));
  const std::string own = primary.sql().Value("SELECT @@server_uuid");
  for (const std::string& set : {
           own + ":1-3:5-9:17",
           own + ":2-18",
           own + ":1-18",
           fmt::format("{}:1-18,{}:3:7", own, kForeign),
           fmt::format("{}:1-12,{}:1-1000", own, kForeign),
           fmt::format("{}:1-6:8-18,{}:3-20,{}:1-5:9", own, kForeign, kUnknown),
           fmt::format("{}:1-5", kUnknown),
       }) {
    const Gtids wanted = GtidsAfter(primary.endpoint(), {.gtid_set = set});
    EXPECT_FALSE(wanted.empty());
    EXPECT_EQ(GtidsAfter(relay.endpoint(), {.gtid_set = set}), wanted) << set;
  }
}

TEST_P(GtidSetEdgeTest, AConsumerSkipsForeignTransactionsThatReachTheSourceLater) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  const BinlogStatus has{
      .gtid_set = fmt::format("{},{}:1-2", WaitUntilStored(relay, primary).gtid_set, kForeign)};
  Dump dump(relay.endpoint(), DumpRequest::After(has).Blocking(/*id=*/11));
  dump.Next();
  for (const int foreign : {1, 2, 3}) InsertAs(primary, table, foreign);
  EXPECT_EQ(dump.NextGtidEvent().Gtid(), fmt::format("{}:3", kForeign));
}

// Such GTIDs are in no binlog, not even in a Previous_gtids.
TEST_P(GtidSetEdgeTest, AConsumerThatLacksTheSourcesGtidPurgedIsRefused) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  const BinlogStatus start = InsertRows(primary, table, 2).front();
  WaitUntilStored(relay, primary);
  primary.Execute(fmt::format("SET GLOBAL gtid_purged = '+{}:1-9'", kForeign));
  Relay later(primary.endpoint());
  Relay chained(later.endpoint());
  for (Relay* each : {&relay, &later, &chained}) each->WaitUntilCaughtUp(primary);
  relay.Kill();
  route.Break();
  relay.Start();

  const BinlogStatus partly{.gtid_set = fmt::format("{},{}:1-4", start.gtid_set, kForeign)};
  const BinlogStatus wholly{.gtid_set = fmt::format("{},{}:1-9", start.gtid_set, kForeign)};
  for (const Endpoint& source :
       {primary.endpoint(), relay.endpoint(), later.endpoint(), chained.endpoint()}) {
    EXPECT_TRUE(IsRefused(Drain(source, DumpRequest::After(partly)),
                          fmt::format("the missing transactions are '{}:5-9'", kForeign)));
    EXPECT_EQ(GtidsAfter(source, wholly).size(), 2U);
  }
}

}  // namespace
}  // namespace binrelay::harness
