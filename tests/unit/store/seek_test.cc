// Lookups through the index, against what the generator knows that it wrote.

#include "relaystore/read/seek.h"

#include <algorithm>

#include "tests/unit/store/rig.h"

namespace binrelay::test {
namespace {

// A running store with closed files, sealed frames and an open frame, for half the seeds recovered
// after a kill. Its reader has no cache, so the disk sees every frame that a lookup needs.
struct Seeker : StoreRig {
  explicit Seeker(std::uint64_t seed) : StoreRig(seed) {
    Grow(40, 12);
    Must(Open());
    FeedAll();
    Sync();
    if (seed % 2 == 0) {
      Kill();
      Must(Open());
    }
    view = *store->view();
    for (std::size_t i = 0; i < view.size(); ++i) Must(reader.FramesOf(*view[i]));
  }

  Result<Boundary> Seek(const std::function<bool(const TransactionSummary&)>& reached) {
    const std::uint64_t reads = disk.reads();
    Result<Boundary> found = SeekTransaction(reader, view, view.NewestLineage(), reached);
    EXPECT_LE(disk.reads() - reads, 1U);
    return found;
  }

  // With no transaction expected, the boundary must be at `end`.
  void ExpectAt(const Boundary& found, const GeneratedTransaction* expected, Place end = {}) const {
    const Place place = expected != nullptr ? StartOf(*expected) : end;
    EXPECT_EQ(found.segment->id().value, place.segment.value);
    EXPECT_EQ(found.offset.value, place.offset.value);
    EXPECT_TRUE(found.before == SummaryAt(place));
    EXPECT_EQ(found.is_first_in_file,
              std::ranges::none_of(source.transactions(), [place](const auto& other) {
                return StartOf(other).segment == place.segment && other.start < place.offset;
              }));
    ASSERT_EQ(found.transaction.has_value(), expected != nullptr);
    if (expected == nullptr) return;
    EXPECT_TRUE(found.transaction->gtid == expected->gtid);
    EXPECT_EQ(found.transaction_end.value, expected->end().value);
  }

  template <class Predicate>
  const GeneratedTransaction* First(Predicate matches) const {
    const auto found = std::ranges::find_if(source.transactions(), matches);
    return found == source.transactions().end() ? nullptr : &*found;
  }

  StoreView view;
  StoreReader reader{folder, 0};
};

TEST(SeekTest, FindsEveryGtidByReadingOneFrame) {
  ForEachSeed(30, [](std::uint64_t seed) {
    Seeker rig(seed);
    for (const GeneratedTransaction& wanted : rig.source.transactions()) {
      if (!wanted.gtid) continue;
      const auto reached = [&](const TransactionSummary& summary) {
        return summary.gtids.Contains(*wanted.gtid);
      };
      rig.ExpectAt(Must(rig.Seek(reached)), &wanted);
    }
    rig.ExpectAt(Must(rig.Seek([](const TransactionSummary&) { return false; })), nullptr,
                 rig.SourceEnd());
  });
}

TEST(SeekTest, FindsTheFirstCommitAtOrAfterATimeAlthoughTimesGoBack) {
  ForEachSeed(30, [](std::uint64_t seed) {
    Seeker rig(seed);
    for (const GeneratedTransaction& near : rig.source.transactions()) {
      const WallTime time = near.time + Duration(rig.random.Below(2));
      rig.ExpectAt(Must(rig.Seek([time](const TransactionSummary& summary) {
                     return summary.latest_time >= time;
                   })),
                   rig.First([time](const auto& other) { return other.time >= time; }),
                   rig.SourceEnd());
    }
  });
}

TEST(SeekTest, FindsTheTransactionAtOrAfterAPosition) {
  ForEachSeed(20, [](std::uint64_t seed) {
    Seeker rig(seed);
    for (std::size_t file = 0; file < rig.view.size(); ++file) {
      const auto& segment = rig.view[file];
      FilePos edge = kFirstEventPos;
      for (const Event& event : rig.source.files()[file].Events()) {
        const FilePos offset = edge + (rig.random.OneIn(2) ? 0 : rig.random.Below(event.size()));
        const auto holds = [&](const auto& other) {
          return other.file == file && other.end() > offset;
        };
        const std::uint64_t reads = rig.disk.reads();
        const Boundary found = Must(SeekOffset(rig.reader, segment, offset));
        rig.ExpectAt(found, rig.First(holds), {segment->id(), segment->end});
        EXPECT_LE(rig.disk.reads() - reads, found.offset <= offset ? 1U : 2U);
        EXPECT_EQ(Must(IsEventEdge(rig.reader, *segment, offset)), offset == edge);
        edge += event.size();
      }
      EXPECT_TRUE(Must(IsEventEdge(rig.reader, *segment, edge)));
      EXPECT_FALSE(Must(IsEventEdge(rig.reader, *segment, edge + 1)));
      EXPECT_FALSE(Must(IsEventEdge(rig.reader, *segment, FilePos{0})));
    }
  });
}

TEST(SeekTest, TheOverlapIsTheEndOfTheFileWithoutAGtidEvent) {
  ForEachSeed(40, [](std::uint64_t seed) {
    Seeker rig(seed);
    Chunk overlap = Must(ReadOverlap(rig.reader, *rig.view.live));
    EXPECT_FALSE(overlap.events.empty());
    EXPECT_TRUE(overlap.events == rig.source.files().back().bytes.substr(overlap.start.value));
    while (const auto event = TakeEvent(overlap.events, false)) {
      EXPECT_FALSE(IsGtidEvent(event->type()));
    }
  });
}

TEST(SeekTest, AGtidFromBeforeTheFirstFileIsNotFound) {
  const Gtid purged{GtidOrigin::MySql(UuidOfServer(1)), 1};
  StoreRig rig(1, {.previous = {purged}});
  rig.Grow(5);
  Must(rig.Open());
  rig.FeedAll();
  const StoreView view = *rig.store->view();
  StoreReader reader(rig.folder, 0);
  EXPECT_EQ(view.Purged(view.NewestLineage()).ToString(), purged.ToString());
  EXPECT_TRUE(Fails(SeekTransaction(reader, view, view.NewestLineage(),
                                    [&](const TransactionSummary& summary) {
                                      return summary.gtids.Contains(purged);
                                    }),
                    Status::Code::kNotFound, "before binlog.000001"));
}

TEST(SeekTest, TheIndexKnowsWhereAnUndecidedXaTransactionBegins) {
  for (const Flavor flavor : {Flavor::kMySql, Flavor::kMariaDb}) {
    for (const Shape shape : {Shape::kXaPrepare, Shape::kCompressedXaPrepare}) {
      StoreRig rig(1, {.flavor = flavor});
      rig.source.Add(shape);
      rig.source.Add(Shape::kXaOnePhase);
      rig.source.Rotate();
      rig.Mirror();
      Must(rig.Open());
      const GeneratedTransaction& prepare = rig.source.transactions().front();
      const std::map<Xid, Place> undecided = {{prepare.prepares_xid, StartOf(prepare)}};
      EXPECT_TRUE(rig.store->view()->live->after.prepared_xa == undecided);
      rig.source.Add(Shape::kXaDecision);
      rig.FeedAll();
      EXPECT_TRUE(rig.store->view()->live->after.prepared_xa.empty());
    }
  }
}

}  // namespace
}  // namespace binrelay::test
