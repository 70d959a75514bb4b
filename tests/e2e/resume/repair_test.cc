// Files of the store are damaged or lost: what is rebuilt, what is served, and what repair fetches.

#include <gmock/gmock.h>
#include <unistd.h>

#include "tests/e2e/resume/checks.h"
#include "tests/e2e/resume/stage.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;
using testing::Not;

void Remove(const std::string& path) { ASSERT_EQ(unlink(path.c_str()), 0) << path; }
void Flip(const std::string& path) { DamageFile(path, FileSize(path) / 2); }
void FlipHeader(const std::string& path) { DamageFile(path, 20); }
void Halve(const std::string& path) {
  ASSERT_EQ(truncate(path.c_str(), static_cast<off_t>(FileSize(path) / 2)), 0) << path;
}
std::string IndexOf(std::string segment) { return segment.replace(segment.size() - 3, 3, "idx"); }
void RemoveWithIndex(const std::string& path) {
  Remove(path);
  Remove(IndexOf(path));
}
void HalveWithoutIndex(const std::string& path) {
  Halve(path);
  Remove(IndexOf(path));
}

// A stopped relay with four files. The second and the fourth, which is live, have several frames.
struct Stored : RoutedRelay {
  static constexpr int kLive = 4;

  explicit Stored(Server& source) : RoutedRelay{source} {
    for (int file = 1; file <= kLive; ++file) {
      if (file > 1) primary.Rotate();
      starts.push_back(InsertRows(primary, table, file % 2 == 0 ? 7 : 1, 200'000).front());
    }
    relay.WaitUntilCaughtUp(primary);
    relay.Stop();
  }

  Outcome Repair() const { return relay.Run("repair", {"--source", route.url()}); }
  std::string Journal() const { return relay.data_dir() + "/default/journal"; }
  std::string Listing() const {
    return CheckedOutput(RunCommand({{"ls", relay.data_dir() + "/default/segments"}}));
  }
  void PurgeAllThatIsStored() {
    primary.Rotate();
    primary.PurgeBefore(primary.Status().file);
  }

  // Starts the relay, and leaves it stopped again.
  testing::AssertionResult GoesOn() {
    InsertRows(primary, table, 1);
    relay.Start();
    testing::AssertionResult result = Mirrors(relay, primary);
    relay.Stop();
    return result;
  }

  std::vector<BinlogStatus> starts;  // Of the rows in each file.
};

class RepairTest : public StageTest {};
INSTANTIATE_FOR_BOTH_FLAVORS(RepairTest);

TEST_P(RepairTest, ALostIndexIsRebuiltAtTheNextStart) {
  Stored stored(NewServer());
  const std::string index = IndexOf(stored.relay.SegmentPath(2));
  const std::string sound = ReadFile(index);
  for (const auto damage : {Remove, FlipHeader}) {
    damage(index);
    EXPECT_EQ(stored.relay.Run("verify").status, 1);
    EXPECT_TRUE(stored.GoesOn());
    EXPECT_EQ(ReadFile(index), sound);
  }
  EXPECT_THAT(stored.relay.Log(), HasSubstr("rebuilt the index of binlog.000002"));
}

TEST_P(RepairTest, DamagedIndexEntriesAreWorkedAroundAndRepairedWithoutTheSource) {
  Stored stored(NewServer());
  const std::string index = IndexOf(stored.relay.SegmentPath(2));
  const std::string sound = ReadFile(index);
  DamageFile(index, sound.size() - 1);
  stored.route.Break();
  stored.relay.Start();
  EXPECT_EQ(DumpTransactions(stored.relay.endpoint(), {}),
            DumpTransactions(stored.primary.endpoint(), {}));
  stored.relay.Stop();
  CheckedOutput(stored.Repair());
  EXPECT_EQ(ReadFile(index), sound);
}

TEST_P(RepairTest, WhatALostJournalHeldIsFetchedAgain) {
  Stored stored(NewServer());
  Replica& replica = NewServer();
  for (const auto damage : {Remove, FlipHeader, Halve}) {
    stored.relay.Start();
    InsertRows(stored.primary, stored.table, 3, 50'000);
    stored.relay.WaitUntilCaughtUp(stored.primary);
    replica.FollowByGtid(stored.relay.endpoint());
    replica.WaitUntilCaughtUp(stored.primary);
    stored.relay.Kill();  // A clean stop would empty the journal.
    damage(stored.Journal());
    EXPECT_TRUE(stored.GoesOn());
  }
  EXPECT_THAT(stored.relay.Log(), HasSubstr("working around"));
  stored.relay.Start();
  replica.WaitUntilCaughtUp(stored.primary);
  EXPECT_TRUE(SameContents(stored.primary, replica));
}

TEST_P(RepairTest, AClosedFileIsNeverServedDamagedAndIsFetchedAgain) {
  Stored stored(NewServer());
  const Gtids all = Drain(stored.primary.endpoint(), {}).gtids;
  int round = 0;
  for (const auto damage : {Flip, Halve, Remove, HalveWithoutIndex, RemoveWithIndex}) {
    SCOPED_TRACE(round++);
    damage(stored.relay.SegmentPath(2));
    stored.relay.Start();
    const Served served = Drain(stored.relay.endpoint(), {});
    ASSERT_LT(served.gtids.size(), 10U);  // So many end with the second file.
    EXPECT_TRUE(IsRefused(served, "binrelay repair",
                          {all.begin(), all.begin() + std::ssize(served.gtids)}));
    WaitUntilStored(stored.relay, stored.primary);
    EXPECT_EQ(GtidsAfter(stored.relay.endpoint(), stored.starts[2]),
              GtidsAfter(stored.primary.endpoint(), stored.starts[2]));
    EXPECT_EQ(stored.relay.Run("verify").status, 1);
    EXPECT_THAT(stored.Repair().err, HasSubstr("in use by another binrelay"));

    stored.relay.Stop();
    EXPECT_THAT(CheckedOutput(stored.Repair()), HasSubstr("fetched binlog.000002 again"));
    EXPECT_TRUE(stored.GoesOn());
  }
}

TEST_P(RepairTest, SeveralLostFilesInARowAreFetchedAgainFromAnotherRelay) {
  Stored stored(NewServer());
  Relay other(stored.primary.endpoint());
  WaitUntilStored(other, stored.primary);
  RemoveWithIndex(stored.relay.SegmentPath(2));
  RemoveWithIndex(stored.relay.SegmentPath(3));
  Flip(stored.relay.SegmentPath(1));
  CheckedOutput(stored.relay.Run("repair", {"--source", other.endpoint().Url()}));
  EXPECT_TRUE(stored.GoesOn());
}

TEST_P(RepairTest, TheLiveFileIsFetchedAgain) {
  Stored stored(NewServer());
  int round = 0;
  for (const auto damage : {Flip, FlipHeader, Halve, Remove}) {
    SCOPED_TRACE(round++);
    damage(stored.relay.SegmentPath(Stored::kLive));
    InsertRows(stored.primary, stored.table, 1);
    EXPECT_THAT(CheckedOutput(stored.Repair()), HasSubstr("fetched binlog.000004 again"));
    EXPECT_TRUE(stored.GoesOn());
  }
}

TEST_P(RepairTest, ARelayThatRanOnPastDamageToItsLiveFileIsRepairedLater) {
  Stored stored(NewServer());
  stored.relay.Start();
  InsertRows(stored.primary, stored.table, 1);
  stored.relay.WaitUntilCaughtUp(stored.primary);
  stored.relay.Kill();  // The end of the file is then in the journal, and proves the history.
  Halve(stored.relay.SegmentPath(Stored::kLive));
  stored.relay.Start();
  InsertRows(stored.primary, stored.table, 6, 200'000);
  stored.relay.WaitUntilCaughtUp(stored.primary);
  stored.relay.Stop();
  CheckedOutput(stored.Repair());
  EXPECT_TRUE(stored.GoesOn());
}

TEST_P(RepairTest, AFileThatTheSourceNoLongerHasStaysDamagedAndTheRestIsServed) {
  Stored stored(NewServer());
  Flip(stored.relay.SegmentPath(2));
  Flip(stored.relay.SegmentPath(3));
  stored.primary.PurgeBefore("binlog.000003");
  const Outcome repair = stored.Repair();
  EXPECT_EQ(repair.status, 1);
  EXPECT_THAT(repair.out, HasSubstr("cannot fetch binlog.000002 again"));
  EXPECT_THAT(repair.out, HasSubstr("fetched binlog.000003 again"));
  EXPECT_THAT(stored.Listing(), Not(HasSubstr(".tmp")));

  stored.relay.Start();
  WaitUntilStored(stored.relay, stored.primary);
  EXPECT_EQ(GtidsAfter(stored.relay.endpoint(), stored.starts[2]),
            GtidsAfter(stored.primary.endpoint(), stored.starts[2]));
}

TEST_P(RepairTest, AnotherFileOfTheSameNameIsNotTaken) {
  Stored stored(NewServer());
  ResetBinlogs(stored.primary);
  for (int file = 1; file <= Stored::kLive; ++file) {
    InsertRows(stored.primary, stored.table, 2);
    stored.primary.Rotate();
  }
  Flip(stored.relay.SegmentPath(1));
  RemoveWithIndex(stored.relay.SegmentPath(3));
  const std::string files = stored.Listing();
  const std::string damaged = ReadFile(stored.relay.SegmentPath(1));

  const Outcome repair = stored.Repair();
  EXPECT_EQ(repair.status, 1);
  EXPECT_THAT(repair.out, HasSubstr("cannot fetch binlog.000001 again"));
  EXPECT_THAT(repair.out, HasSubstr("cannot fetch binlog.000003 again"));
  EXPECT_EQ(stored.Listing(), files);
  EXPECT_TRUE(ReadFile(stored.relay.SegmentPath(1)) == damaged);
}

TEST_P(RepairTest, ALiveFileThatIsBeyondRepairCanBeLeftBehind) {
  Stored stored(NewServer());
  Halve(stored.relay.SegmentPath(Stored::kLive));
  stored.PurgeAllThatIsStored();
  const BinlogStatus start = InsertRows(stored.primary, stored.table, 2).front();
  EXPECT_EQ(stored.Repair().status, 1);
  stored.relay.Start();
  WaitForError(stored.relay, "stopped", "binrelay repair");

  CheckedOutput(stored.relay.Run("accept-history", {"--start", "earliest"}));
  stored.relay.WaitUntilCaughtUp(stored.primary);
  stored.relay.Stop();
  stored.relay.Start();
  EXPECT_EQ(Drain(stored.relay.endpoint(), DumpRequest::At(start)).gtids,
            GtidsAfter(stored.primary.endpoint(), start));
  EXPECT_THAT(Drain(stored.relay.endpoint(), DumpRequest::At(stored.starts[2])).refusal,
              HasSubstr("damaged"));
}

}  // namespace
}  // namespace binrelay::harness
