// The store on a sound disk: what goes in comes out, to readers old and new.

#include <cstdio>

#include "relaystore/posix_file_system.h"
#include "relaystore/read/cursor.h"
#include "relaystore/read/seek.h"
#include "relaystore/recovery.h"
#include "relaystore/verify.h"
#include "tests/unit/store/rig.h"

namespace binrelay::test {
namespace {

using Code = Status::Code;

TEST(StoreTest, GivesBackEveryByteAcrossRestarts) {
  ForEachSeed(60, [](std::uint64_t seed) {
    StoreRig rig(seed);
    for (int run = 0; run < 3; ++run) {
      rig.Grow(rig.random.Below(20));
      Must(rig.Open());
      rig.FeedAll();
      EXPECT_TRUE(rig.store->view()->EndPlace() == rig.SourceEnd());
      rig.ExpectPrefix(*rig.store->view());
      rig.Close();
      rig.ExpectComplete();
    }
  });
}

TEST(StoreTest, AViewShowsWholeTransactionsAndNeverChanges) {
  ForEachSeed(20, [](std::uint64_t seed) {
    StoreRig rig(seed);
    rig.Grow(20);
    Must(rig.Open());
    std::vector<std::shared_ptr<const StoreView>> views;
    while (rig.Step()) {
      if (rig.random.OneIn(10)) views.push_back(rig.store->view());
    }
    rig.Close();
    for (const auto& view : views) rig.ExpectPrefix(*view);
  });
}

// Reads all that is ahead, appending to the last of `files` and adding one at each new file.
void Drain(StoreRig& rig, Cursor& cursor, std::vector<std::string>& files) {
  while (cursor.ahead() != Cursor::Ahead::kNothing) {
    if (cursor.ahead() == Cursor::Ahead::kNextFile) {
      Must(cursor.EnterNextFile());
      files.emplace_back(kBinlogMagic);
      continue;
    }
    Chunk chunk = Must(rig.clock.Run(cursor.Read(*rig.scheduler)).value());
    const Bytes taken =
        rig.random.OneIn(2) ? chunk.events : TakeEvent(chunk.events, false)->bytes();
    files.back() += taken;
    cursor.Skip(taken.size());
  }
}

TEST(StoreTest, CursorsFollowTheLiveTail) {
  ForEachSeed(40, [](std::uint64_t seed) {
    StoreRig rig(seed);
    rig.Grow(30);
    Must(rig.Open());
    rig.Feed();
    rig.store->Publish();
    const auto reader = std::make_shared<StoreReader>(rig.folder, rig.random.Below(4096));
    Cursor cursor(reader, rig.store->view(), {SegmentId{1}, kFirstEventPos});
    std::vector<std::string> files{std::string(kBinlogMagic)};
    const std::uint64_t sloth = rig.random.Between(1, 40);
    for (bool more = true; more;) {
      more = rig.Step();
      if (more && !rig.random.OneIn(sloth)) continue;
      Must(cursor.Refresh(rig.store->view()));
      Drain(rig, cursor, files);
    }
    ASSERT_EQ(files.size(), rig.source.files().size());
    for (std::size_t i = 0; i < files.size(); ++i) {
      EXPECT_TRUE(files[i] == rig.source.files()[i].bytes) << "file " << i + 1;
    }
  });
}

TEST(StoreTest, SyncsUnaskedWithinItsIntervalAndAtOnceWhenAsked) {
  StoreRig rig(1, {});
  rig.options.frame_bytes = kDefaultFrameBytes;
  Must(rig.Open());
  const auto add = [&rig] {
    rig.source.Add(Shape::kRows);
    while (rig.Feed()) rig.store->Publish();
  };
  add();
  rig.Sync();
  add();
  rig.clock.RunFor(rig.options.sync_interval / 2);
  EXPECT_TRUE(rig.store->durable() == EndOf(rig.source.transactions()[0]));
  rig.clock.RunFor(rig.options.sync_interval);
  EXPECT_TRUE(rig.store->durable() == rig.SourceEnd());
  add();
  rig.store->RequestSync();
  rig.clock.RunFor(rig.options.sync_interval / 10);
  EXPECT_TRUE(rig.store->IsDurable());
  EXPECT_EQ(rig.store->view()->durable->gtids.ToString(), UuidOfServer(1).ToString() + ":1-3");
}

TEST(StoreTest, ALargeTransactionGoesToDiskBeforeItEnds) {
  StoreRig rig(1, {.large_bytes = 100'000});
  rig.options = {.frame_bytes = 256, .max_backlog_bytes = 1024};
  rig.source.Add(Shape::kLarge);
  Must(rig.Open());
  int pauses = 0;
  while (rig.Feed()) {
    rig.store->Publish();
    pauses += rig.store->IsCongested() ? 1 : 0;
    ASSERT_TRUE(rig.clock.RunUntil([&] { return !rig.store->IsCongested(); }));
  }
  EXPECT_GT(pauses, 1);
  rig.Close();
  rig.ExpectComplete();
}

TEST(StoreTest, UnloggedGtidsSurviveARestartAndCountAsPurged) {
  StoreRig rig(1, {});
  const GtidSet unlogged = Must(GtidSet::Parse(UuidOfServer(9).ToString() + ":1-9"));
  rig.source.Add(Shape::kRows);
  Must(rig.Open());
  rig.FeedAll();
  rig.store->tail().AddUnlogged(unlogged);
  rig.Sync();
  rig.Kill();
  rig.disk.LosePower();
  const StoreView view = Must(RecoverStore(rig.folder)).view;
  EXPECT_TRUE(view.End().gtids.Contains(unlogged));
  EXPECT_EQ(view.Purged(view.NewestLineage()).ToString(), unlogged.ToString());
}

TEST(StoreTest, AFailoverKeepsTheLineageAndAGapEndsIt) {
  StoreRig rig(1, {});
  rig.source.Add(Shape::kRows);
  Must(rig.Open());
  rig.FeedAll();
  const GeneratedFile other = BinlogGenerator(2, {.server_id = 2}).files().front();
  Tail& tail = rig.store->tail();
  Must(tail.BeginFile({.number = 2, .start = Epoch::Start::kFailover}, other.name, other.head));
  Must(tail.BeginFile({.number = 3, .start = Epoch::Start::kGap}, other.name, other.head));
  rig.Close();
  const Verification report = Must(VerifyStore(rig.folder));
  const StoreView& view = report.view;
  EXPECT_TRUE(report.faults.empty());
  ASSERT_EQ(view.Named("binlog.000001").size(), 3U);
  EXPECT_EQ(view.LineageAround(0).last, 1U);
  EXPECT_EQ(view.NewestLineage().first, 2U);
  EXPECT_TRUE(view[1]->after.gtids.Contains(*rig.source.transactions()[0].gtid));
  EXPECT_TRUE(view.End().gtids.empty());
}

// A store whose one file is already `end` bytes long, at no cost: a lost frame stands for those.
StoreView WithLongFile(const GeneratedFile& file, FilePos end) {
  SegmentHeader header{.id = SegmentId{1}, .name = file.name, .head = file.head};
  Must(header.ParseHead());
  const Frame skipped{.start = kFirstEventPos, .end = end, .kind = Frame::Kind::kLost};
  Segment live{.header = std::make_shared<const SegmentHeader>(header),
               .end = end,
               .sealed = std::make_shared<const Frames>(1, std::make_shared<const Frame>(skipped))};
  return {.live = std::make_shared<const Segment>(std::move(live))};
}

TEST(StoreTest, CountsPastFourGibibytesWhereLogPosWraps) {
  StoreRig rig(1, {});
  rig.options.frame_bytes = 512;
  const FilePos start{(std::uint64_t{1} << 32) - 2000};
  Must(rig.Open());
  rig.store = std::make_unique<Store>(rig.folder, WithLongFile(rig.source.files()[0], start),
                                      rig.options, *rig.scheduler, Log());
  rig.source.AddRandom(20);
  std::string written;
  for (const Event& event : rig.source.files()[0].Events(rig.source.transactions()[0].start)) {
    const std::string moved = Render({event.type(), std::string(event.body()), event.flags()},
                                     {event.timestamp(), 1, start.value + written.size(), true});
    Must(rig.store->tail().Append(Event(moved, true)));
    written += moved;
  }
  const GeneratedFile& head = rig.source.files()[0];
  Must(rig.store->tail().BeginFile({}, "binlog.000002", head.head));
  rig.Close();

  const auto segment = Must(RecoverStore(rig.folder)).view[0];
  ASSERT_EQ(segment->end.value, start.value + written.size());
  ASSERT_GT(segment->end.value, std::uint64_t{1} << 32);
  StoreReader reader(rig.folder, 0);
  std::string read;
  while (read.size() < written.size())
    read += Must(reader.Read(*segment, start + read.size())).events;
  EXPECT_TRUE(read == written);
  const Boundary last = Must(SeekOffset(reader, segment, FilePos{segment->end.value - 1}));
  EXPECT_EQ(segment->end - last.offset, rig.source.transactions().back().bytes.size());
}

TEST(FrameCacheTest, KeepsTheMostRecentlyUsedWithinItsCapacity) {
  FrameCache cache(25);
  int decodes = 0;
  const auto load = [&](std::uint64_t start, Bytes events = "0123456789") {
    Must(cache.FindOrLoad({SegmentId{1}, FilePos{start}}, [&]() -> Result<Chunk> {
      ++decodes;
      return Chunk{nullptr, FilePos{start}, events};
    }));
  };
  const auto holds = [&](std::uint64_t offset) {
    return cache.Find({SegmentId{1}, FilePos{offset}}).has_value();
  };
  for (const std::uint64_t start : {10U, 20U, 10U, 30U}) load(start);
  load(40, "more than the cache can hold");
  EXPECT_EQ(decodes, 4);
  EXPECT_TRUE(holds(10) && holds(19) && holds(39));
  EXPECT_FALSE(holds(9) || holds(20) || holds(40));
  EXPECT_FALSE(cache.Find({SegmentId{2}, FilePos{30}}));
}

class RealFolderTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(root.data()), nullptr); }
  void TearDown() override { RemoveTree(root); }

  void RemoveTree(const std::string& path) {
    if (const auto names = fs.List(path); names.ok()) {
      Must(fs.Remove(path + "/.lock"));
      for (const std::string& name : *names) RemoveTree(StoreFolder(fs, path).PathOf(name));
    }
    EXPECT_EQ(std::remove(path.c_str()), 0) << path;
  }

  PosixFileSystem fs;
  std::string root = testing::TempDir() + "binrelay-unit-XXXXXX";
};

TEST_F(RealFolderTest, HoldsAStore) {
  StoreRig rig(3);
  rig.folder = StoreFolder(fs, root + "/data/source");
  rig.Grow(10, 4);
  Must(rig.Open());
  while (rig.Feed()) rig.store->Publish();
  rig.Close();
  rig.ExpectComplete();
  EXPECT_TRUE(Fails(ReadFile(fs, root + "/absent"), Code::kNotFound, root + "/absent"));
}

TEST_F(RealFolderTest, HasOneOwnerAtATime) {
  auto lock = Must(fs.LockFolder(root + "/data"));
  EXPECT_TRUE(Fails(fs.LockFolder(root + "/data"), Code::kIo, "in use by another binrelay"));
  lock.reset();
  Must(fs.LockFolder(root + "/data"));
}

}  // namespace
}  // namespace binrelay::test
