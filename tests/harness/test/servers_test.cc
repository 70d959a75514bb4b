// The harness against real servers with no relay between them. When these pass, a failing
// end-to-end test points at the relay.

#include <gmock/gmock.h>

#include "tests/harness/fixture.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/mysql/replica.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

void CreateKeylessTable(Server& server) {
  server.Execute("CREATE DATABASE d");
  server.Execute("CREATE TABLE d.t (n INT)");
}

class DirectTest : public SeriesTest {};
INSTANTIATE_FOR_ALL_SERIES(DirectTest);

TEST_P(DirectTest, ReplicaFollowsByPositionThenByGtidThroughACrash) {
  Server primary(GetParam());
  Replica replica(GetParam());
  replica.FollowByPosition({.port = primary.port(), .password = "wrong"});
  EXPECT_EQ(replica.WaitForIoError().number, 1045U);

  replica.FollowByPosition(primary.endpoint());
  RunSysbench(primary, 50);
  primary.Rotate();
  replica.WaitUntilCaughtUp(primary);
  EXPECT_TRUE(SameContents(primary, replica));

  replica.FollowByGtid(primary.endpoint());
  primary.Kill();
  primary.Start();
  RunShop(primary, 50);
  replica.WaitUntilCaughtUp(primary);
  EXPECT_TRUE(SameContents(primary, replica));
}

TEST_P(DirectTest, DumpsAndProgramsReadTheBinlog) {
  Server primary(GetParam());
  CreateKeylessTable(primary);
  const BinlogStatus middle = primary.Status();
  primary.Execute("INSERT INTO d.t VALUES (1)");
  const std::string closed = primary.Rotate();

  const Endpoint source = primary.endpoint();
  const std::vector<std::string> gtids = GtidsOf(DumpTransactions(source, {}));
  ASSERT_EQ(gtids.size(), 3U);
  const Event next = Dump(source, DumpRequest::After(middle)).NextGtidEvent();
  EXPECT_EQ(next.Gtid(), gtids[2]);
  EXPECT_EQ(next.start_position(), middle.position);
  EXPECT_EQ(ErrorOf([&] { Dump(source, {.file = "none.000001"}).Next(); }).number(), 1236U);

  const TempDir copies;
  CheckedOutput(
      RunRemoteMysqlbinlog(GetParam(), source, {"--raw", "--result-file=" + copies / "", closed}));
  EXPECT_TRUE(SameFile(primary.PathOf(closed), copies / closed));
  EXPECT_THAT(RunMysqlbinlog(GetParam(), {"-v", copies / closed}).out, HasSubstr("INSERT INTO"));
  EXPECT_EQ(CheckedOutput(RunMysql(GetParam(), source, "SELECT n FROM d.t")), "1\n");
  primary.PurgeBefore(primary.Status().file);
  EXPECT_EQ(primary.Binlogs().size(), 1U);
}

TEST_F(ServerTest, ComparisonSeesRowsThatWereRepeated) {
  Server first;
  Server second;
  EXPECT_FALSE(SameContents(first, second));
  for (Server* server : {&first, &second}) CreateKeylessTable(*server);
  first.Execute("INSERT INTO d.t VALUES (1), (1), (2), (NULL)");
  second.Execute("INSERT INTO d.t VALUES (NULL), (2), (1), (1)");
  EXPECT_TRUE(SameContents(first, second));
  first.Execute("INSERT INTO d.t VALUES (1), (1)");
  second.Execute("INSERT INTO d.t VALUES (2), (2)");
  EXPECT_FALSE(SameContents(first, second));
}

TEST_F(ServerTest, ZongjiPrintsNamedColumns) {
  Server primary;
  CreateKeylessTable(primary);
  primary.Execute("INSERT INTO d.t VALUES (42)");
  Process zongji(ZongjiCommand(primary.endpoint()));
  WaitUntil("zongji prints", [&] { return !zongji.IsRunning() || zongji.Out().ends_with('\n'); });
  EXPECT_EQ(zongji.Out(), "{\"n\":42}\n") << zongji.Err();
}

TEST(ClientTest, UsesTlsAndCompressionOnlyWhenAsked) {
  REQUIRE_SERIES(Series::kMySql84);
  const Server server(Series::kMySql84);
  for (const bool on : {false, true}) {
    Client client(server.endpoint(), {.tls = on, .compress = on});
    EXPECT_EQ(client.UsesTls(), on);
    EXPECT_EQ(client.Query("SHOW STATUS LIKE 'Compression'").at(0).at("Value"), on ? "ON" : "OFF");
    EXPECT_EQ(ErrorOf([&] { client.Execute("nonsense"); }).number(), 1064U);
  }
}

}  // namespace
}  // namespace binrelay::harness
