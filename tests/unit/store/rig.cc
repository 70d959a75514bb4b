#include "tests/unit/store/rig.h"

#include "relaystore/verify.h"

namespace binrelay::test {
namespace {

BinlogOptions DrawOptions(std::uint64_t seed) {
  Random random(~seed);
  BinlogOptions options = BinlogOptions::Draw(random);
  options.large_bytes = 2000;
  return options;
}

}  // namespace

StoreRig::StoreRig(std::uint64_t seed) : StoreRig(seed, DrawOptions(seed)) {}

StoreRig::StoreRig(std::uint64_t seed, const BinlogOptions& source_options)
    : random(seed), source(seed, source_options), disk(seed) {
  options.frame_bytes = std::size_t{128} << random.Below(6);
}

void StoreRig::Grow(std::size_t transactions, std::uint64_t file_one_in) {
  for (; transactions > 0; --transactions) {
    source.AddRandom();
    if (!random.OneIn(file_one_in)) continue;
    if (random.OneIn(4)) source.options().checksummed = !source.options().checksummed;
    if (random.OneIn(2)) {
      source.Rotate();
    } else if (random.OneIn(2)) {
      source.Restart();
    } else {
      source.Crash();
    }
  }
}

Status StoreRig::Open() {
  scheduler = std::make_unique<SimScheduler>(clock, random.Next());
  TRY_ASSIGN(store, Store::Open(folder, options, *scheduler, Log()));
  return Status::Ok();
}

void StoreRig::Kill() {
  store.reset();
  scheduler.reset();
  disk.Restart();
}

void StoreRig::Close() {
  Must(clock.Run(store->Close()).value_or(Status::Io("closing never ends")));
  Kill();
}

void StoreRig::Mirror() {
  Must(Open());
  FeedAll();
  Close();
}

bool StoreRig::Feed() {
  Tail& tail = store->tail();
  const std::size_t begun = tail.empty() ? 0 : tail.live().id.value;
  if (begun > 0) {
    const GeneratedFile& file = source.files()[begun - 1];
    Bytes rest = Bytes(file.bytes).substr(tail.next_offset().value);
    if (const auto event = TakeEvent(rest, file.checksummed)) {
      Must(tail.Append(*event));
      return true;
    }
  }
  if (begun == source.files().size()) return false;
  const GeneratedFile& next = source.files()[begun];
  Must(tail.BeginFile({.origin = {.flavor = source.options().flavor}}, next.name, next.head));
  return true;
}

bool StoreRig::Step() {
  if (random.OneIn(24)) store->tail().DropUnfinished();
  const bool fed = Feed();
  if (!fed || random.OneIn(3)) store->Publish();
  if (random.OneIn(6)) store->RequestSync();
  if (random.OneIn(3)) clock.RunFor(Duration(random.Below(4000)));
  return fed;
}

void StoreRig::FeedAll() {
  while (Step()) {
  }
}

void StoreRig::Sync() {
  store->Publish();
  store->RequestSync();
  EXPECT_TRUE(clock.RunUntil([this] { return store->IsDurable() && store->failure().ok(); }))
      << store->failure().ToString();
}

Status StoreRig::Read(const Segment& segment, std::string& bytes) const {
  StoreReader reader(folder, 0);
  for (bytes = kBinlogMagic; bytes.size() < segment.end.value;) {
    TRY_ASSIGN(const Chunk chunk, reader.Read(segment, FilePos{bytes.size()}));
    bytes += chunk.From(FilePos{bytes.size()}).events;
  }
  return Status::Ok();
}

TransactionSummary StoreRig::SummaryAt(Place place) const {
  TransactionSummary summary;
  for (const GeneratedTransaction& transaction : source.transactions()) {
    if (EndOf(transaction) > place) break;
    if (transaction.gtid) summary.gtids.Add(*transaction.gtid);
    summary.latest_time = std::max(summary.latest_time, transaction.time);
    summary.last = transaction.gtid ? TransactionSummary::Last::kHasGtid
                                    : TransactionSummary::Last::kAnonymous;
    summary.prepared_xa.erase(transaction.decides_xid);
    if (!transaction.prepares_xid.empty()) {
      summary.prepared_xa[transaction.prepares_xid] = StartOf(transaction);
    }
  }
  return summary;
}

Place StoreRig::SourceEnd() const {
  return {SegmentId{source.files().size()}, source.files().back().end()};
}

void StoreRig::ExpectPrefix(const StoreView& view) const {
  if (view.empty()) return;
  for (std::size_t i = 0; i < view.size(); ++i) {
    const Segment& segment = *view[i];
    const GeneratedFile& file = source.files().at(i);
    std::string bytes;
    Must(Read(segment, bytes));
    EXPECT_EQ(segment.name(), file.name);
    EXPECT_TRUE(view[i] == view.live ? file.bytes.starts_with(bytes) : file.bytes == bytes)
        << file.name << " differs";
    EXPECT_TRUE(segment.after == SummaryAt({segment.id(), segment.end}))
        << file.name << " is miscounted: " << segment.after.gtids.ToString();
  }
  for (const GeneratedTransaction& transaction : source.transactions()) {
    EXPECT_FALSE(StartOf(transaction) < view.EndPlace() && view.EndPlace() < EndOf(transaction))
        << "the view ends inside a transaction";
  }
}

void StoreRig::ExpectComplete() const {
  const Verification report = Must(VerifyStore(folder));
  for (const Status& fault : report.faults) ADD_FAILURE() << fault.ToString();
  ASSERT_FALSE(report.view.empty());
  EXPECT_TRUE(report.view.EndPlace() == SourceEnd());
  ExpectPrefix(report.view);
}

}  // namespace binrelay::test
