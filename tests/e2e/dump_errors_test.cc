// The relay refuses the dumps that the primary refuses. Each test puts its request to both.

#include <gmock/gmock.h>

#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/mysql/replica.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

// The relay starts after a purge, so neither it nor the primary has the first transactions.
struct PurgedHistory {
  Server primary;
  std::vector<BinlogStatus> purged = WriteAndPurge(primary);
  Relay relay{primary.endpoint()};
  std::vector<BinlogStatus> kept = InsertRows(primary, "test.t", 3);

  PurgedHistory() { relay.WaitUntilCaughtUp(primary); }

  static std::vector<BinlogStatus> WriteAndPurge(Server& server) {
    std::vector<BinlogStatus> places = InsertRows(server, CreateTable(server, "t"), 3);
    server.Rotate();
    server.PurgeBefore(server.Status().file);
    return places;
  }
};

class DumpErrorsTest : public SharedTest<PurgedHistory> {
 protected:
  static bool IsMariaDb() { return DefaultSeries() == Series::kMariaDb; }
  static std::vector<Endpoint> Both() {
    return {world().primary.endpoint(), world().relay.endpoint()};
  }

  static void ExpectRefusal(const DumpRequest& request, const std::string& text) {
    for (const Endpoint& source : Both()) {
      SCOPED_TRACE(source.port == world().relay.port() ? "from the relay" : "from the primary");
      Dump dump(source, request);
      const SqlError error = ErrorOf([&] { ADD_FAILURE() << "got " << dump.NextGtidEvent(); });
      EXPECT_EQ(error.number(), 1236U);
      EXPECT_THAT(error.what(), HasSubstr(text));
    }
  }
};

TEST_F(DumpErrorsTest, AFileThatIsUnknownOrPurged) {
  for (const std::string& file : {std::string("other.000002"), world().purged[0].file}) {
    ExpectRefusal({.file = file}, "Could not find first log file name in binary log index file");
  }
}

TEST_F(DumpErrorsTest, APositionBeforeTheFirstEvent) {
  ExpectRefusal({.file = world().kept[0].file, .position = 3},
                IsMariaDb() ? "impossible position" : "from position < 4");
}

TEST_F(DumpErrorsTest, APositionPastTheEnd) {
  ExpectRefusal({.file = world().kept[0].file, .position = 1 << 30},
                IsMariaDb() ? "impossible position" : "from position > file size");
}

TEST_F(DumpErrorsTest, APositionInsideAnEvent) {
  DumpRequest request = DumpRequest::At(world().kept[1]);
  request.position += 1;
  ExpectRefusal(request, "");  // The primary's words depend on the bytes that it finds there.
}

TEST_F(DumpErrorsTest, AClientThatDoesNotKnowChecksums) {
  ExpectRefusal({.knows_checksums = false}, "can not handle replication events with the checksum");
}

TEST_F(DumpErrorsTest, AGtidSetThatNeedsPurgedTransactions) {
  ExpectRefusal(DumpRequest::After(world().purged[1]),
                IsMariaDb() ? "required binlog files have been purged"
                            : "the source purged required binary logs");
}

TEST_F(DumpErrorsTest, AGtidSetWithMoreThanTheSourceHas) {
  // Appending digits to a set's text raises its last number.
  ExpectRefusal({.gtid_set = world().kept.back().gtid_set + "000"},
                IsMariaDb() ? "which is not in the master's binlog"
                            : "Replica has more GTIDs than the source has");
}

TEST_F(DumpErrorsTest, ARealReplicaStopsOnTheRefusal) {
  Replica replica;
  replica.FollowByGtid(world().relay.endpoint());
  const ReplicaError error = replica.WaitForIoError();
  EXPECT_THAT(error.message, HasSubstr("1236"));
  EXPECT_THAT(error.message, HasSubstr("purged"));
}

TEST_F(DumpErrorsTest, ADumpWithTheSameIdReplacesTheOlderOne) {
  for (const Endpoint& source : Both()) {
    const BinlogStatus end = world().relay.WaitUntilCaughtUp(world().primary).stored;
    const auto attach = [&](std::uint32_t id) {
      Dump dump(source, DumpRequest::At(end).Blocking(id));
      dump.Next();
      return dump;
    };
    Dump older = attach(21);
    Dump bystander = attach(22);
    Dump newer = attach(21);

    const SqlError error = ErrorOf([&] { older.ReadToEnd(); });
    EXPECT_EQ(error.number(), IsMariaDb() ? 4052U : 1236U);
    EXPECT_THAT(error.what(), HasSubstr("with the same server_uuid/server_id"));
    InsertRows(world().primary, "test.t", 1);
    EXPECT_EQ(newer.NextGtidEvent().start_position(), end.position);
    EXPECT_EQ(bystander.NextGtidEvent().start_position(), end.position);
  }
}

}  // namespace
}  // namespace binrelay::harness
