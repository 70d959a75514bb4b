// Files that are damaged or lost while the relay is down, and their repair.

#include <algorithm>

#include "base/checksum.h"
#include "relaystore/format/record.h"
#include "relaystore/read/cursor.h"
#include "relaystore/recovery.h"
#include "relaystore/verify.h"
#include "relaystore/write/segment_rebuilder.h"
#include "tests/unit/store/rig.h"

namespace binrelay::test {
namespace {

using Code = Status::Code;

// A cleanly closed store of three files.
struct ClosedStore : StoreRig {
  explicit ClosedStore(std::uint64_t seed, std::size_t transactions_per_file = 6) : StoreRig(seed) {
    source.AddRandom(transactions_per_file);
    source.Rotate();
    source.AddRandom(transactions_per_file);
    source.Crash();
    source.AddRandom(transactions_per_file);
    Mirror();
  }

  std::string Contents(const std::string& path) { return Must(ReadFile(disk, path)); }

  void Flip(const std::string& path, std::size_t at) {
    std::string contents = Contents(path);
    contents[at] = static_cast<char>(contents.at(at) ^ (1 << random.Below(8)));
    disk.Put(path, contents);
  }

  // Damages the entry of one of a segment's frames, which hides all the frames after it.
  void FlipAnEntry(const Segment& segment) {
    const Frames frames = Must(StoreReader(folder, 0).FramesOf(segment));
    const auto sealed = std::ranges::count(frames, nullptr, &Frame::memory);
    const Frame& frame = *frames[random.Below(static_cast<std::uint64_t>(sealed))];
    Flip(folder.SegmentPath(segment.id()), frame.body_at.value - 1);
  }

  // Checks that verification names `path`, and that no reader gets a byte that is not the source's.
  Verification ExpectCaught(const std::string& path) const {
    Verification report = Must(VerifyStore(folder));
    EXPECT_TRUE(std::ranges::any_of(
        report.faults, [&](const Status& fault) { return Contains(fault.message(), path); }))
        << "no fault names " << path;
    for (std::size_t i = 0; i < report.view.size(); ++i) {
      const Segment& segment = *report.view[i];
      std::string served;
      const Status read = Read(segment, served);
      EXPECT_TRUE(source.files()[segment.id().value - 1].bytes.starts_with(served));
      if (read.ok()) continue;
      EXPECT_TRUE(Fails(read, Code::kCorrupt, "binrelay repair"));
      EXPECT_TRUE(report.damaged.contains(segment.id()));
    }
    return report;
  }

  Status Rebuild(SegmentId id, const GeneratedFile& file) {
    TRY_ASSIGN(const RecoveredStore found, RecoverStore(folder));
    TRY_ASSIGN(const auto rebuilder, SegmentRebuilder::Start(folder, found.view, id));
    for (const Event& event : file.Events()) {
      if (!rebuilder->complete()) TRY(rebuilder->Append(event));
    }
    return rebuilder->Install();
  }
  Status Rebuild(SegmentId id) { return Rebuild(id, source.files()[id.value - 1]); }
};

TEST(DamageTest, AFlippedByteAnywhereIsNamedAndNeverServed) {
  ForEachSeed(2, [](std::uint64_t seed) {
    ClosedStore rig(seed, 1);
    for (const auto& [path, contents] : rig.disk.Snapshot()) {
      for (std::size_t at = 0; at < contents.size() && !HasFailure(); ++at) {
        SCOPED_TRACE(path + " at " + std::to_string(at));
        rig.Flip(path, at);
        rig.ExpectCaught(path);
        rig.disk.Put(path, contents);
      }
    }
  });
}

TEST(DamageTest, AFileThatIsCutShortOrGoneIsNamed) {
  ForEachSeed(20, [](std::uint64_t seed) {
    ClosedStore rig(seed);
    for (const auto& [path, contents] : rig.disk.Snapshot()) {
      rig.disk.Put(path, contents.substr(0, rig.random.Below(contents.size())));
      rig.ExpectCaught(path);
      rig.disk.Erase(path);
      rig.ExpectCaught(path);
      rig.disk.Put(path, contents);
    }
  });
}

TEST(DamageTest, ALostIndexOrJournalIsRebuiltAtTheNextStart) {
  ForEachSeed(30, [](std::uint64_t seed) {
    ClosedStore rig(seed);
    const auto files = rig.disk.Snapshot();
    for (const auto& [path, contents] : files) {
      if (path.ends_with(".seg") || rig.random.OneIn(3)) continue;
      if (rig.random.OneIn(2)) {
        rig.disk.Erase(path);
      } else {
        rig.Flip(path, rig.random.Below(100));
      }
    }
    Must(rig.Open());
    rig.Close();
    rig.ExpectComplete();
    EXPECT_TRUE(rig.disk.Snapshot() == files);
  });
}

TEST(DamageTest, ADamagedJournalRecordCostsOnlyWhatFollowsIt) {
  StoreRig rig(1, {});
  rig.options.frame_bytes = kDefaultFrameBytes;
  Must(rig.Open());
  for (int commit = 0; commit < 3; ++commit) {
    rig.source.Add(Shape::kRows);
    rig.FeedAll();
    rig.Sync();
  }
  rig.Kill();
  const GeneratedTransaction& second = rig.source.transactions()[1];
  std::string journal = Must(ReadFile(rig.disk, rig.folder.JournalPath()));
  journal.at(journal.find(second.bytes)) ^= 1;
  rig.disk.Put(rig.folder.JournalPath(), journal);
  const RecoveredStore found = Must(RecoverStore(rig.folder));
  ASSERT_EQ(found.losses.size(), 1U);
  EXPECT_TRUE(Fails(found.losses[0], Code::kCorrupt, rig.folder.JournalPath()));
  EXPECT_TRUE(found.view.EndPlace() == StartOf(second));
  rig.Mirror();
  rig.ExpectComplete();
}

TEST(DamageTest, ACursorDoesNotCrossALostFile) {
  ClosedStore rig(1);
  rig.disk.Erase(rig.folder.SegmentPath(SegmentId{2}));
  rig.disk.Erase(rig.folder.IndexPath(SegmentId{2}));
  rig.ExpectCaught("between binlog.000001 and binlog.000003");
  Must(rig.Open());
  Cursor cursor(std::make_shared<StoreReader>(rig.folder, 0), rig.store->view(),
                {SegmentId{1}, rig.source.files()[0].end()});
  ASSERT_EQ(cursor.ahead(), Cursor::Ahead::kNextFile);
  EXPECT_TRUE(Fails(cursor.EnterNextFile(), Code::kCorrupt, "are lost"));
}

TEST(DamageTest, LostEntriesDoNotFalsifyTheCountOfWhatFollows) {
  ForEachSeed(60, [](std::uint64_t seed) {
    ClosedStore rig(seed);
    rig.source.Add(Shape::kXaDecision);
    rig.Mirror();
    rig.source.Add(Shape::kEmpty);
    Must(rig.Open());
    rig.FeedAll();
    rig.Sync();
    rig.Kill();
    const StoreView before = Must(RecoverStore(rig.folder)).view;
    for (std::size_t i = 0; i < before.size(); ++i) rig.FlipAnEntry(*before[i]);
    rig.disk.Erase(rig.folder.IndexPath(SegmentId{2}));
    Must(rig.Open());
    const StoreView after = *rig.store->view();
    ASSERT_EQ(after.size(), before.size());
    for (std::size_t i = 0; i < after.size(); ++i) {
      EXPECT_TRUE(after[i]->after == before[i]->after) << after[i]->name();
    }
  });
}

TEST(DamageTest, ALaterFormatVersionIsRefusedAndLeftAlone) {
  for (const std::string_view name : {"journal", "segments/0000000001.idx"}) {
    ClosedStore rig(1);
    const std::string path = rig.folder.PathOf(name);
    std::string contents = rig.Contents(path);
    contents[10] = kFormatVersion + 1;
    const std::size_t size = kRecordHeaderBytes + Load<std::uint32_t>(&contents[12]);
    Overwrite(contents.data(), Xxh3(Bytes(contents).substr(8, size - 8)));
    rig.disk.Put(path, contents);
    const auto files = rig.disk.Snapshot();
    EXPECT_TRUE(Fails(rig.Open(), Code::kInvalid, path + ": the file has format version 3"));
    EXPECT_TRUE(Fails(VerifyStore(rig.folder), Code::kInvalid, "upgrade binrelay"));
    EXPECT_TRUE(rig.disk.Snapshot() == files);
  }
}

TEST(RebuilderTest, RestoresADamagedSegmentFromTheSameFile) {
  ForEachSeed(100, [](std::uint64_t seed) {
    ClosedStore rig(seed);
    const StoreView view = Must(RecoverStore(rig.folder)).view;
    const Segment& segment = *view[rig.random.Below(3)];
    const std::string path = rig.folder.SegmentPath(segment.id());
    if (seed % 3 == 0) {
      rig.disk.Erase(path);
    } else if (seed % 3 == 1) {
      rig.Flip(path, rig.random.Below(segment.stored_end.value));
    } else {
      rig.FlipAnEntry(segment);
      rig.disk.Erase(rig.folder.IndexPath(segment.id()));
    }
    EXPECT_TRUE(rig.ExpectCaught(path).damaged == std::set{segment.id()});
    rig.Grow(3);  // The source has moved on meanwhile.
    Must(rig.Rebuild(segment.id()));
    rig.ExpectPrefix(Must(RecoverStore(rig.folder)).view);
    rig.Mirror();
    rig.ExpectComplete();
  });
}

TEST(RebuilderTest, RefusesAnotherFileOfTheSameName) {
  ClosedStore rig(1);
  const std::string path = rig.folder.SegmentPath(SegmentId{1});
  rig.Flip(path, rig.Contents(path).size() - 1);
  const std::string damaged = rig.Contents(path);
  const GeneratedFile& real = rig.source.files()[0];
  const GeneratedTransaction& last = rig.source.transactions()[5];
  GeneratedFile edited = real;
  edited.bytes[last.start.value] ^= 1;
  GeneratedFile shorter = real;
  shorter.bytes.resize(last.start.value);
  for (const GeneratedFile& file : {edited, shorter, ClosedStore(2).source.files()[0]}) {
    EXPECT_TRUE(Fails(rig.Rebuild(SegmentId{1}, file), Code::kDiverged, "is not the stored one"));
    EXPECT_TRUE(rig.Contents(path) == damaged);
  }
}

TEST(RebuilderTest, APowerLossAtAnyStepLeavesTheOldSegmentOrTheNew) {
  ForEachSeed(18, [](std::uint64_t seed) {
    const SegmentId id{seed % 3 + 1};
    for (std::uint64_t step = 0;; ++step) {
      SCOPED_TRACE("after " + std::to_string(step) + " changes to the disk");
      ClosedStore rig(seed, 3);
      const std::string path = rig.folder.SegmentPath(id);
      rig.Flip(path, rig.random.Below(rig.Contents(path).size()));
      if (seed % 4 == 0) rig.disk.Erase(path);
      rig.disk.HaltAfter(step);
      if (rig.Rebuild(id).ok()) return;
      ASSERT_TRUE(rig.disk.halted());
      rig.disk.LosePower();
      if (Must(VerifyStore(rig.folder)).damaged.contains(id)) Must(rig.Rebuild(id));
      rig.Mirror();
      rig.ExpectComplete();
      if (HasFailure()) return;
    }
  });
}

}  // namespace
}  // namespace binrelay::test
