// What must be kept for a change stream whose start is not stored yet.

#include "apply/stream/start.h"
#include "tests/unit/store/rig.h"

namespace binrelay::test {
namespace {

// Four files. The second prepares an XA transaction, which is decided in the file `decided_in`.
struct FourFiles : StoreRig {
  FourFiles(Flavor flavor, std::size_t decided_in) : StoreRig(1, {.flavor = flavor}) {
    for (std::size_t file = 1; file <= 4; ++file) {
      if (file > 1) source.Rotate();
      source.Add(Shape::kXaOnePhase);
      if (file == 2) source.Add(Shape::kXaPrepare);
      if (file == decided_in) source.Add(Shape::kXaDecision);
    }
    Must(Open());
    FeedAll();
    view = *store->view();
  }

  StoreView view;
};

TEST(StartAheadTest, APositionNeedsTheOpenFileAndUndecidedXaTransactions) {
  for (const Flavor flavor : {Flavor::kMySql, Flavor::kMariaDb}) {
    EXPECT_EQ(OldestNeededWhileAhead(FourFiles(flavor, 4).view).value, 4U);
    EXPECT_EQ(OldestNeededWhileAhead(FourFiles(flavor, 5).view).value, 2U);
  }
}

TEST(StartAheadTest, AnImportOfAnotherServerNeedsTheFirstFileThatItLacks) {
  const FourFiles rig(Flavor::kMySql, 3);
  StoreReader reader(rig.folder, 0);
  // With the first two files it lacks the XA COMMIT, whose rows are in the second.
  const std::map<std::size_t, std::uint64_t> oldest_by_files_had = {{1, 2}, {2, 2}, {3, 4}, {4, 4}};
  for (const auto& [files, oldest] : oldest_by_files_had) {
    Bookmark imported{.gtids = rig.view[files - 1]->after.gtids};
    imported.gtids.Add(Gtid{GtidOrigin::MySql(UuidOfServer(77)), 1});
    EXPECT_TRUE(FindStart(reader, rig.view, imported).status().Is(kNotYetStored));
    EXPECT_EQ(OldestNeededWhileAhead(rig.view, imported).value, oldest) << files;
  }
}

}  // namespace
}  // namespace binrelay::test
