// Targets for everything that is read from a disk.

#include <algorithm>
#include <array>
#include <tuple>

#include "base/checksum.h"
#include "proxy/identity.h"
#include "proxy/source_profile.h"
#include "proxy/upstream/acceptance.h"
#include "relaystore/archive/archive.h"
#include "relaystore/archive/archiver.h"
#include "relaystore/format/frame_codec.h"
#include "relaystore/format/record.h"
#include "relaystore/read/cursor.h"
#include "relaystore/read/seek.h"
#include "relaystore/recovery.h"
#include "relaystore/store.h"
#include "relaystore/verify.h"
#include "tests/fuzz/targets.h"
#include "tests/support/memory_bucket.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/sim_scheduler.h"

namespace binrelay::test {
namespace {

constexpr std::size_t kChecksumField = 8;
constexpr std::size_t kKindField = 11;
constexpr std::size_t kLengthField = 12;

// Gives every record in a file a checksum that passes.
std::string WithSoundRecords(Bytes contents) {
  std::string file(contents);
  for (std::size_t at = kChecksumField; (at = file.find("bR", at)) != std::string::npos; ++at) {
    const Bytes record = Bytes(file).substr(at - kChecksumField);
    if (record.size() < kRecordHeaderBytes) break;
    const std::size_t size = kRecordHeaderBytes + Load<std::uint32_t>(&record[kLengthField]);
    Overwrite(&file[at - kChecksumField], Xxh3(record.substr(0, size).substr(kChecksumField)));
  }
  return file;
}

// A file of nothing but records, from pieces that each hold a kind and a payload; and back.
std::string AsRecords(Bytes input) {
  std::string file;
  for (Bytes piece : Pieces(input)) {
    const auto kind = static_cast<RecordKind>(TakeChoice(piece));
    file += EncodeRecord(kind, piece);
  }
  return file;
}

std::string AsPieces(Bytes file) {
  Inputs pieces;
  while (file.size() >= kRecordHeaderBytes) {
    const char kind = file[kKindField];
    const Result<Bytes> payload = TakeRecord(file, static_cast<RecordKind>(kind));
    if (!payload.ok()) break;
    pieces.push_back(kind + std::string(*payload));
  }
  return Glue(pieces);
}

// A folder that holds a sample store's four files: two segments, one index, and the journal.
class Disk {
 public:
  enum Which : std::size_t { kJournal, kIndex, kClosedSegment, kLiveSegment, kFileCount };

  Disk() { Require(fs_.MakeFolder(folder_.SegmentsPath()).ok()); }

  const StoreFolder& folder() const { return folder_; }
  void Put(const std::string& path, Bytes contents) { fs_.Put(path, contents); }

  // An empty file is left out.
  void Fill(const Inputs& files) {
    for (std::size_t i = 0; i < kFileCount; ++i) {
      if (!files[i].empty()) fs_.Put(paths_[i], files[i]);
    }
  }

  static const Inputs& Sample(unsigned variant) {
    static const std::vector<Inputs> samples = MakeSamples();
    return samples[variant % kSampleVariants];
  }

 private:
  static std::vector<Inputs> MakeSamples() {
    std::vector<Inputs> samples(kSampleVariants);
    for (unsigned variant = 0; variant < kSampleVariants; ++variant) {
      Disk disk;
      StoreSample(SampleBinlogs(variant), disk.folder_);
      for (const std::string& path : disk.paths_) {
        samples[variant].push_back(*ReadFile(disk.fs_, path));
      }
    }
    return samples;
  }

  MemoryFileSystem fs_{1};
  StoreFolder folder_{fs_, "data"};
  Inputs paths_{folder_.JournalPath(), folder_.IndexPath({1}), folder_.SegmentPath({1}),
                folder_.SegmentPath({2})};
};

void ReadEverything(const StoreFolder& folder, const std::shared_ptr<const StoreView>& view) {
  const auto reader = std::make_shared<StoreReader>(folder, 4096);
  for (std::size_t i = 0; i < view->size(); ++i) {
    const Segment& segment = *(*view)[i];
    Cursor cursor(reader, view, {segment.id(), kFirstEventPos});
    while (cursor.ahead() == Cursor::Ahead::kEvents) {
      const Result<Chunk> chunk = cursor.Read();
      if (!chunk.ok()) break;
      Require(!chunk->events.empty());
      cursor.Skip(chunk->events.size());
    }
    const FilePos middle{segment.end.value / 2};
    std::ignore = SeekOffset(*reader, (*view)[i], middle);
    std::ignore = IsEventEdge(*reader, segment, middle);
    const auto is_past = [&](const TransactionSummary& summary) {
      return summary.gtids.Contains(segment.after.gtids);
    };
    std::ignore = SeekTransaction(*reader, *view, view->LineageAround(i), is_past);
  }
  std::ignore = ReadOverlap(*reader, *view->live);
}

// Verifies, recovers, reads and closes a store of these files.
void UseStore(const Inputs& files) {
  Disk disk;
  disk.Fill(files);
  std::ignore = VerifyStore(disk.folder());
  SimClock clock;
  SimScheduler scheduler(clock, 1);
  const auto store = Store::Open(disk.folder(), {.frame_bytes = 600}, scheduler, Log());
  if (!store.ok() || (*store)->view()->empty()) return;
  ReadEverything(disk.folder(), (*store)->view());
  Require(clock.Run((*store)->Close()).has_value());
}

void FuzzRecovery(Bytes input) {
  const bool mends = TakeChoice(input) % 4 != 0;
  Inputs files;
  for (const Bytes piece : Pieces(input, Disk::kFileCount)) {
    files.push_back(mends ? WithSoundRecords(piece) : std::string(piece));
  }
  UseStore(files);
}

Inputs RecoverySeeds() {
  Inputs seeds;
  for (unsigned variant = 0; variant < kSampleVariants; ++variant) {
    Inputs files = Disk::Sample(variant);
    seeds.push_back('\1' + Glue(files));
    files[variant].clear();
    seeds.push_back('\1' + Glue(files));
  }
  return seeds;
}

// One file of a sound store is the input.
template <Disk::Which kWhich>
void FuzzRecordFile(Bytes input) {
  Inputs files = Disk::Sample(TakeChoice(input));
  files[kWhich] = AsRecords(input);
  UseStore(files);
}

template <Disk::Which kWhich>
Inputs RecordFileSeeds() {
  Inputs seeds;
  for (unsigned variant = 0; variant < kSampleVariants; ++variant) {
    seeds.push_back(static_cast<char>(variant) + AsPieces(Disk::Sample(variant)[kWhich]));
  }
  return seeds;
}

// Without a journal and an index, everything comes from the segments' own entries.
void FuzzSegment(Bytes input) {
  const std::uint8_t choice = TakeChoice(input);
  Inputs files = Disk::Sample(choice);
  files[Disk::kJournal] = files[Disk::kIndex] = "";
  files[(choice & 4) != 0 ? Disk::kLiveSegment : Disk::kClosedSegment] = WithSoundRecords(input);
  UseStore(files);
}

Inputs SegmentSeeds() {
  Inputs seeds;
  for (unsigned variant = 0; variant < kSampleVariants; ++variant) {
    seeds.push_back(static_cast<char>(variant) + Disk::Sample(variant)[Disk::kClosedSegment]);
    seeds.push_back(static_cast<char>(variant + 4) + Disk::Sample(variant)[Disk::kLiveSegment]);
  }
  return seeds;
}

// Each sample file's events, with the function that makes a seed of them.
Inputs SeedsOfEvents(std::string (*make)(Bytes events, EventContext context)) {
  Inputs seeds;
  for (unsigned variant = 0; variant < kSampleVariants; ++variant) {
    const BinlogGenerator binlogs = SampleBinlogs(variant);
    for (const GeneratedFile& file : binlogs.files()) {
      const Bytes events = Bytes(file.bytes).substr(kBinlogMagic.size());
      std::string& seed = seeds.emplace_back();
      ByteWriter(seed).U8(file.checksummed ? 1 : 0).U16(events.size());
      seed += make(events, {kFirstEventPos, file.checksummed});
    }
  }
  return seeds;
}

struct CodedEvents {
  explicit CodedEvents(Bytes input) {
    ByteReader in(input);
    context = {kFirstEventPos, in.U8() % 2 != 0};
    events.resize(in.U16());
    rest = in.Rest();
  }

  EventContext context;
  std::vector<char> events;  // Of exactly the stated size, so that a sanitizer sees an overrun.
  Bytes rest;
};

void FuzzFrame(Bytes input) {
  CodedEvents coded(input);
  std::ignore = FrameDecoder().Decode(coded.rest, coded.context, coded.events);
}

Inputs FrameSeeds() {
  return SeedsOfEvents(
      [](Bytes events, EventContext context) { return *FrameEncoder().Encode(events, context); });
}

// The streams themselves, which a fuzzer cannot reach through zstd.
void FuzzJoin(Bytes input) {
  CodedEvents coded(input);
  const std::vector<Bytes> pieces = Pieces(coded.rest, kStreamCount);
  Streams streams;
  std::copy_n(pieces.begin(), kStreamCount, streams.begin());
  std::ignore = JoinEvents(streams, coded.context, coded.events);
}

Inputs JoinSeeds() {
  return SeedsOfEvents([](Bytes events, EventContext context) {
    Streams streams;
    SplitEvents(events, context, streams);
    return Glue({streams.begin(), streams.end()});
  });
}

// Any run of whole events comes back byte for byte.
void FuzzSplit(Bytes input) {
  CodedEvents coded(input);
  Bytes rest = coded.rest;
  while (TakeEvent(rest, coded.context.checksummed)) continue;
  const Bytes events = coded.rest.substr(0, coded.rest.size() - rest.size());
  if (events.empty()) return;
  std::vector<char> back(events.size());
  const Result<std::string> body = FrameEncoder().Encode(events, coded.context);
  Require(body.ok() && FrameDecoder().Decode(*body, coded.context, back).ok());
  Require(events == Bytes(back.data(), back.size()));
}

Inputs SplitSeeds() {
  return SeedsOfEvents([](Bytes events, EventContext) { return std::string(events); });
}

constexpr std::array kSmallFiles = {"identity", "profile", "acceptance"};

void FuzzSmallFiles(Bytes input) {
  const std::string file = TakeChoice(input) % 2 != 0 ? AsRecords(input) : std::string(input);
  Disk disk;
  for (const char* name : kSmallFiles) disk.Put(disk.folder().PathOf(name), file);
  std::ignore = Identity::Load(disk.folder());
  if (const auto profile = SourceProfile::Load(disk.folder()); profile.ok()) {
    profile->BinlogStatusStatement();
    Require(profile->Save(disk.folder()).ok() && *SourceProfile::Load(disk.folder()) == *profile);
  }
  if (const auto acceptance = Acceptance::Load(disk.folder()); acceptance.ok() && *acceptance) {
    Require((*acceptance)->Save(disk.folder()).ok() && Acceptance::Load(disk.folder()).ok());
  }
}

Inputs SmallFileSeeds() {
  Disk disk;
  const StoreFolder& folder = disk.folder();
  Require(Identity::LoadOrCreate(folder).ok());
  Require(SourceProfile{"8.4.2", {{"version", "8.4.2"}, {"gtid_mode", "ON"}}}.Save(folder).ok());
  Inputs seeds;
  for (const char* start : {"latest", "binlog.000002:4", "0-1-7"}) {
    Require(Acceptance{{{1}, {4}}, *StartPoint::Parse(start)}.Save(folder).ok());
    for (const char* name : kSmallFiles) {
      const std::string file = *ReadFile(folder.fs(), folder.PathOf(name));
      seeds.insert(seeds.end(), {'\0' + file, '\1' + AsPieces(file)});
    }
  }
  return seeds;
}

StoreFolder WithArchiveIn(BucketContents& contents, const Disk& disk) {
  return disk.folder().With(
      std::make_shared<Archive>(std::make_shared<MemoryBucket>(contents), "archive"));
}

const BucketContents& SampleArchive() {
  static const BucketContents sample = [] {
    BucketContents contents;
    Disk disk;
    disk.Fill(Disk::Sample(0));
    Require(Archiver(WithArchiveIn(contents, disk), {}, Log())
                .Flush(RecoverStore(disk.folder())->view)
                .ok());
    return contents;
  }();
  return sample;
}

// The input replaces one object of a sound archive.
void FuzzArchive(Bytes input) {
  BucketContents contents = SampleArchive();
  const auto chosen = static_cast<std::ptrdiff_t>(TakeChoice(input) % contents.objects.size());
  std::next(contents.objects.begin(), chosen)->second.bytes = WithSoundRecords(input);
  const Disk disk;
  const StoreFolder folder = WithArchiveIn(contents, disk);
  const auto catalog = folder.archive()->Snapshot();
  if (!catalog.ok() || !(*catalog)->open) return;
  const auto view = std::make_shared<const StoreView>((*catalog)->View());
  std::ignore = VerifyStore(folder.InArchive(), {*view});
  ReadEverything(folder.InArchive(), view);
}

Inputs ArchiveSeeds() {
  Inputs seeds;
  for (const auto& [key, object] : SampleArchive().objects)
    seeds.push_back(static_cast<char>(seeds.size()) + object.bytes);
  return seeds;
}

}  // namespace

std::vector<FuzzTarget> StoreTargets() {
  return {{"split", FuzzSplit, SplitSeeds},
          {"join", FuzzJoin, JoinSeeds},
          {"frame", FuzzFrame, FrameSeeds},
          {"journal", FuzzRecordFile<Disk::kJournal>, RecordFileSeeds<Disk::kJournal>},
          {"index", FuzzRecordFile<Disk::kIndex>, RecordFileSeeds<Disk::kIndex>},
          {"segment", FuzzSegment, SegmentSeeds},
          {"recovery", FuzzRecovery, RecoverySeeds},
          {"archive", FuzzArchive, ArchiveSeeds},
          {"small_files", FuzzSmallFiles, SmallFileSeeds}};
}

}  // namespace binrelay::test
