// Targets for events, GTID sets, and a dump's way into the store.

#include <algorithm>
#include <tuple>

#include "protocol/binlog/control_events.h"
#include "protocol/binlog/describe.h"
#include "protocol/binlog/gtid_filter.h"
#include "protocol/binlog/mariadb_compat.h"
#include "protocol/binlog/payload_reader.h"
#include "protocol/binlog/transaction_tracker.h"
#include "protocol/wire/replies.h"
#include "proxy/upstream/intake.h"
#include "relaystore/read/seek.h"
#include "relaystore/store.h"
#include "relaystore/verify.h"
#include "tests/fuzz/targets.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/sim_scheduler.h"

namespace binrelay::test {
namespace {

constexpr std::size_t kSmallFrameBytes = 600;
constexpr std::size_t kMostInnerEvents = 1000;

// Gives a mutated event its true length, and a log_pos and checksum that pass.
std::string Mended(Bytes bytes, bool checksummed) {
  std::string event(bytes);
  if (event.size() < kEventHeaderBytes + (checksummed ? kChecksumBytes : 0)) return event;
  Overwrite(&event[event_field::kSize], static_cast<std::uint32_t>(event.size()));
  Overwrite<std::uint32_t>(&event[event_field::kLogPos], 0);
  if (checksummed) RefreshChecksum(event);
  return event;
}

void ReadPayload(const Event& payload) {
  PayloadReader reader;
  if (!reader.Open(payload).ok()) return;
  for (std::size_t i = 0; i < kMostInnerEvents; ++i) {
    const Result<std::optional<Event>> inner = reader.Next();
    if (!inner.ok() || !*inner) return;
    DescribeEvent(**inner);
  }
}

void ReplaceForOldClients(const Event& event) {
  for (unsigned capability = 0; capability <= MariaDbClient::kUnderstandsAll; ++capability) {
    const auto replacement = MariaDbClient{capability}.Replacement(event);
    if (!replacement.ok() || !*replacement || (*replacement)->empty()) continue;
    const Result<Event> stand_in = Event::Parse(**replacement, event.checksummed());
    Require(stand_in.ok() && stand_in->size() == event.size() && stand_in->ChecksumMatches());
  }
}

void FuzzEvents(Bytes input) {
  const bool checksummed = TakeChoice(input) % 2 != 0;
  TransactionTracker tracker;
  for (const Bytes piece : Pieces(input)) {
    const std::string bytes = Mended(piece, checksummed);
    const Result<Event> event = Event::Parse(bytes, checksummed);
    if (!event.ok()) continue;
    if (!tracker.OnEvent(*event).ok()) tracker.Reset();
    DescribeEvent(*event);
    ReplaceForOldClients(*event);
    if (event->type() == EventType::kTransactionPayload) ReadPayload(*event);
    if (event->type() == EventType::kRotate) std::ignore = ParseRotate(*event);
    if (IsPreviousGtids(event->type())) std::ignore = ParsePreviousGtids(*event);
    if (ParseFormatDescription(*event).ok())
      Require(SameFormatDescription(bytes, AsResumed(bytes)));
  }
}

Inputs EventSeeds() {
  Inputs seeds;
  for (unsigned variant = 0; variant < kSampleVariants; ++variant) {
    BinlogGenerator binlogs = SampleBinlogs(variant);
    const auto add = [&](Bytes run) {
      const bool checksummed = binlogs.options().checksummed;
      Inputs events;
      while (const auto event = TakeEvent(run, checksummed)) events.emplace_back(event->bytes());
      seeds.push_back(static_cast<char>(checksummed) + Glue(events));
    };
    add(Bytes(binlogs.files().front().bytes).substr(kBinlogMagic.size()));
    for (std::size_t shape = 0; shape < kShapeCount; ++shape) {
      binlogs.Add(static_cast<Shape>(shape));
      add(binlogs.transactions().back().bytes);
    }
  }
  return seeds;
}

// The inner events of a payload, which a fuzzer cannot reach through zstd.
void FuzzPayload(Bytes input) {
  std::string body;
  ByteWriter(body).U8(2).U8(3).Lenenc(255).U8(0);  // Not compressed.
  for (const Bytes piece : Pieces(input)) body += Mended(piece, false);
  const std::string begin = Render(MySqlGtidDraft({}), {});
  const std::string payload = Render({EventType::kTransactionPayload, body}, {});
  TransactionTracker tracker;
  Require(tracker.OnEvent(Event(begin, false)).ok());
  if (tracker.OnEvent(Event(payload, false)).ok()) Require(!tracker.inside());
  ReadPayload(Event(payload, false));
}

Inputs PayloadSeeds() {
  Random random(1);
  Inputs seeds;
  for (const Shape shape : {Shape::kRows, Shape::kXaPrepare, Shape::kXaOnePhase}) {
    Inputs events;
    for (const Draft& draft : DraftShape(shape, {.xa = {"order", "1"}}, random)) {
      events.push_back(Render(draft, {}));
    }
    seeds.push_back(Glue(events));
  }
  return seeds;
}

std::string StoredForm(const GtidSet& set) {
  std::string bytes;
  ByteWriter out(bytes);
  set.Write(out);
  return bytes;
}

std::optional<GtidSet> ReadInAnyForm(Bytes input) {
  const std::uint8_t form = TakeChoice(input) % 3;
  if (form == 2) {
    ByteReader in(input);
    const GtidSet set = GtidSet::Read(in);
    return in.ok() ? std::optional(set) : std::nullopt;
  }
  const Result<GtidSet> set = form == 0 ? GtidSet::Parse(input) : GtidSet::DecodeMySql(input);
  if (!set.ok()) return std::nullopt;
  const Result<GtidSet> again =
      form == 0 ? GtidSet::Parse(set->ToString()) : GtidSet::DecodeMySql(set->EncodeMySql());
  Require(again.ok() && again->ToString() == set->ToString());
  return *set;
}

void FuzzGtidSets(Bytes input) {
  const std::vector<Bytes> pieces = Pieces(input, 2);
  const std::optional<GtidSet> a = ReadInAnyForm(pieces[0]);
  const std::optional<GtidSet> b = ReadInAnyForm(pieces[1]);
  if (const auto gtid = Gtid::Parse(pieces[1])) Require(Gtid::Parse(gtid->ToString()) == gtid);
  if (!a) return;
  const std::string stored = StoredForm(*a);
  ByteReader in(stored);
  Require(GtidSet::Read(in) == *a && in.finished());
  a->ToMariaDbState();
  if (!b) return;
  GtidSet both = *a;
  both.Add(*b);
  Require(both.Contains(*a) && both.Contains(*b));
  // A MariaDB GTID brings all earlier ones with it.
  if (b->Latest().empty()) Require(a->Contains(both.Minus(*b)));
  Require(!a->Minus(*b).Intersects(*b));
  a->Minus(*b).ToString();
  GtidFilter(Flavor::kMariaDb, *a).Covers(*b);
}

Inputs GtidSetSeeds() {
  Inputs seeds;
  for (unsigned variant = 0; variant < kSampleVariants; ++variant) {
    const BinlogGenerator binlogs = SampleBinlogs(variant);
    GtidSet set;
    for (const GeneratedTransaction& transaction : binlogs.transactions()) {
      set.Add(*transaction.gtid);
    }
    const std::string text = '\0' + set.ToString();
    seeds.push_back(Glue({text, '\2' + StoredForm(set)}));
    seeds.push_back(Glue({'\1' + set.EncodeMySql(), text}));
    seeds.push_back(Glue({text, binlogs.transactions().back().gtid->ToString()}));
  }
  return seeds;
}

// Appends a dump to the store, as far as the dump is sound. Returns whether all of it was.
bool TakeDump(Store& store, const Plan& plan, const std::vector<Bytes>& packets, bool mends) {
  DumpStream stream(false);
  Intake intake(plan, store.tail(), GtidSet());
  bool checksummed = false;
  for (const Bytes packet : packets) {
    std::string payload(packet);
    if (mends && IsOkPacket(packet)) {
      const Result<Event> event = Event::Parse(packet.substr(1), false);
      const auto format = event.ok() ? ParseFormatDescription(*event) : event.status();
      if (format.ok()) checksummed = format->checksummed;
      payload = '\0' + Mended(packet.substr(1), checksummed);
    }
    const Result<DumpStream::Item> item = stream.OnPacket(payload);
    const Status outcome = item.ok() ? intake.OnItem(*item, stream.position()) : item.status();
    if (!outcome.ok()) return intake.Explain(outcome).ok();
  }
  return true;
}

// Whatever the store takes from two dumps, the second resuming the first, must verify.
void FuzzDump(Bytes input) {
  const bool mends = TakeChoice(input) % 2 != 0;
  const std::vector<Bytes> packets = Pieces(input);
  const auto reconnect = std::ranges::find(packets, "");
  MemoryFileSystem fs(1);
  const StoreFolder folder(fs, "data");
  SimClock clock;
  SimScheduler scheduler(clock, 1);
  const auto store = *Store::Open(folder, {.frame_bytes = kSmallFrameBytes}, scheduler, Log());
  TakeDump(*store, Plan(), {packets.begin(), reconnect}, mends);
  store->tail().DropUnfinished();
  store->Publish();
  if (const auto live = store->view()->live; live != nullptr && reconnect != packets.end()) {
    StoreReader reader(folder, 0);
    Plan plan{.overlap = *ReadOverlap(reader, *live)};
    plan.from = {live->name(), plan.overlap->start};
    TakeDump(*store, plan, {reconnect + 1, packets.end()}, mends);
  }
  Require(clock.Run(store->Close())->ok());
  const Result<Verification> verified = VerifyStore(folder);
  Require(verified.ok() && verified->faults.empty());
}

Inputs DumpSeeds() {
  Inputs seeds;
  for (unsigned variant = 0; variant < kSampleVariants; ++variant) {
    const BinlogGenerator binlogs = SampleBinlogs(variant);
    const GeneratedTransaction& first = binlogs.transactions().front();
    const GeneratedFile& file = binlogs.files().front();
    Inputs packets = SampleDump(binlogs);
    seeds.push_back('\0' + Glue(packets));
    packets.resize(1 + file.Events().size() - file.Events(first.end()).size());
    packets.emplace_back();
    const FilePos overlap = first.start + file.Events(first.start).front().size();
    for (std::string& packet : SampleDump(binlogs, overlap)) packets.push_back(std::move(packet));
    seeds.push_back('\1' + Glue(packets));
  }
  return seeds;
}

}  // namespace

BinlogGenerator SampleBinlogs(unsigned variant) {
  BinlogGenerator binlogs(variant, {.flavor = variant < 2 ? Flavor::kMySql : Flavor::kMariaDb,
                                    .checksummed = variant % 2 == 0,
                                    .several_origins = true,
                                    .tags = variant == 1,
                                    .large_bytes = kSmallFrameBytes});
  for (const Shape shape : {Shape::kEmpty, Shape::kXaPrepare, Shape::kLarge}) binlogs.Add(shape);
  if (variant == 3) {
    binlogs.Crash();
  } else {
    binlogs.Rotate();
  }
  for (const Shape shape : {Shape::kCompressed, Shape::kDdl, Shape::kRows, Shape::kXaDecision}) {
    binlogs.Add(shape);
  }
  return binlogs;
}

Inputs SampleDump(const BinlogGenerator& binlogs, FilePos from) {
  Inputs packets;
  DumpEvents artificial;
  for (const GeneratedFile& file : binlogs.files()) {
    packets.push_back('\0' + artificial.Rotate({file.name, from}));
    artificial.checksummed = file.checksummed;
    if (from > kFirstEventPos) packets.push_back('\0' + AsOutOfPlace(file.Events()[0].bytes()));
    for (const Event& event : file.Events(from))
      packets.push_back('\0' + std::string(event.bytes()));
    from = kFirstEventPos;
  }
  const GeneratedFile& last = binlogs.files().back();
  packets.push_back('\0' + artificial.Heartbeat({last.name, last.end()}));
  return packets;
}

void StoreSample(const BinlogGenerator& binlogs, const StoreFolder& folder) {
  SimClock clock;
  SimScheduler scheduler(clock, 1);
  const auto store = *Store::Open(folder, {.frame_bytes = kSmallFrameBytes}, scheduler, Log());
  const Flavor flavor = binlogs.transactions().front().gtid->origin.flavor;
  const Plan plan{.epoch = {.origin = {flavor, UuidOfServer(1), 1}}};
  const Inputs packets = SampleDump(binlogs);
  Require(TakeDump(*store, plan, {packets.begin(), packets.end()}, false));
  store->Publish();
  Require(clock.RunUntil([&] { return store->IsDurable(); }));
}

std::vector<FuzzTarget> BinlogTargets() {
  return {{"events", FuzzEvents, EventSeeds},
          {"payload", FuzzPayload, PayloadSeeds},
          {"gtid_sets", FuzzGtidSets, GtidSetSeeds},
          {"dump", FuzzDump, DumpSeeds}};
}

}  // namespace binrelay::test
