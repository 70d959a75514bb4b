#include "relaystore/verify.h"

#include <fmt/core.h>

#include <algorithm>

#include "bucket/bucket.h"
#include "relaystore/format/index_file.h"
#include "relaystore/format/record.h"
#include "relaystore/format/segment_file.h"
#include "relaystore/keys/keyring.h"
#include "relaystore/recovery.h"

namespace binrelay {
namespace {

// Checks one segment's file against its summary.
class SegmentCheck {
 public:
  SegmentCheck(const Segment& segment, File& file, const Cipher& cipher)
      : segment_(segment), file_(file), cipher_(cipher), total_(segment.header->before) {}

  // Returns the entries that the file holds.
  Result<Frames> Run(bool is_closed) {
    StoredOffset at;
    TRY_ASSIGN(const SegmentHeader header, ReadSegmentHeader(file_, at));
    if (header != *segment_.header)
      return Status::Corrupt("the segment's header differs from the summary in its index");
    TRY_ASSIGN(const StoredOffset end, file_.End());
    if (is_closed && end > segment_.stored_end)
      return Status::Corrupt("the segment has extra bytes after its end");
    TRY_ASSIGN(FrameScan scan, ScanFrames(file_, header, segment_.stored_end, cipher_));
    TRY(scan.damage);
    Frames all = scan.frames;
    all.insert(all.end(), segment_.unsealed.begin(), segment_.unsealed.end());
    for (const auto& frame : all) {
      TRY(CheckFrame(*frame).In(fmt::format("the frame at position {}", frame->start.value)));
    }
    if (offset_ != segment_.end || total_ != segment_.after) {
      return Status::Corrupt("the segment's frames do not add up to the summary in its index");
    }
    return std::move(scan.frames);
  }

 private:
  Status CheckFrame(const Frame& frame) {
    std::shared_ptr<const char[]> memory = frame.memory;
    const bool checksummed = segment_.header->checksummed;
    if (memory == nullptr) {
      TRY_ASSIGN(memory, ReadFrameEvents(file_, frame, checksummed, decoder_, cipher_));
    }
    TransactionSummary summary;
    Bytes events(memory.get(), frame.size());
    while (const auto event = TakeEvent(events, checksummed)) TRY(CheckEvent(*event, summary));
    const bool continues = frame.kind == Frame::Kind::kContinues;
    if (offset_ != frame.end || summary != frame.summary || continues != tracker_.inside()) {
      return Status::Corrupt("the frame's entry does not describe its events");
    }
    total_.Advance(summary);
    return Status::Ok();
  }

  Status CheckEvent(const Event& event, TransactionSummary& summary) {
    if (!event.ChecksumMatches()) return Status::Corrupt("an event fails its CRC32 checksum");
    const auto role = tracker_.OnEvent(event);
    if (!role.ok()) return Status::Corrupt(std::string(role.status().message()));
    if (*role == TransactionTracker::Role::kBegins) begin_ = {segment_.id(), offset_};
    if (*role == TransactionTracker::Role::kEnds) summary.Add(tracker_.transaction(), begin_);
    offset_ += event.size();
    return Status::Ok();
  }

  const Segment& segment_;
  File& file_;
  const Cipher& cipher_;
  FrameDecoder decoder_;
  TransactionTracker tracker_;
  FilePos offset_ = kFirstEventPos;
  Place begin_;
  TransactionSummary total_;
};

Result<Frames> CheckSegmentFile(const StoreFolder& folder, const Segment& segment, bool is_closed) {
  TRY_ASSIGN(const auto file,
             folder.fs().Open(folder.SegmentPath(segment.id()), FileSystem::Mode::kRead));
  return SegmentCheck(segment, *file, folder.cipher()).Run(is_closed);
}

Status CheckIndexFile(const StoreFolder& folder, const Segment& segment, const Frames& found) {
  if (segment.sealed != nullptr) return Status::Ok();  // It has none, or recovery said it is lost.
  TRY_ASSIGN(const Frames indexed, ReadIndexFrames(folder, segment));
  const auto same = [](const auto& a, const auto& b) { return *a == *b; };
  if (std::ranges::equal(indexed, found, same)) return Status::Ok();
  return Status::Corrupt("the index differs from its segment").In(folder.IndexPath(segment.id()));
}

std::uint64_t SizeOrZero(FileSystem& fs, const std::string& path) {
  const auto file = fs.Open(path, FileSystem::Mode::kRead);
  const Result<StoredOffset> end = file.ok() ? (*file)->End() : file.status();
  return end.ok() ? end->value : 0;
}

}  // namespace

Result<Verification> VerifyStore(const StoreFolder& folder) {
  TRY_ASSIGN(RecoveredStore recovered, RecoverStore(folder));
  return VerifyStore(folder, std::move(recovered));
}

Result<Verification> VerifyStore(const StoreFolder& folder, RecoveredStore recovered) {
  Verification report{.view = recovered.view,
                      .stored_bytes = SizeOrZero(folder.fs(), folder.JournalPath()),
                      .faults = std::move(recovered.losses)};
  const StoreView& view = report.view;
  for (std::size_t i = 0; i < view.size(); ++i) {
    const Segment& segment = *view[i];
    report.binlog_bytes += segment.end.value;
    if (i > 0 && view[i - 1]->id().next() != segment.id()) {
      report.faults.push_back(Status::Corrupt(fmt::format("the files between {} and {} are lost",
                                                          view[i - 1]->name(), segment.name())));
    }
    if (segment.is_archived) continue;
    report.stored_bytes +=
        segment.stored_end.value + SizeOrZero(folder.fs(), folder.IndexPath(segment.id()));
    const Result<Frames> frames = CheckSegmentFile(folder, segment, view[i] != view.live);
    const Status fault = frames.ok() ? CheckIndexFile(folder, segment, *frames)
                                     : frames.status().In(folder.SegmentPath(segment.id()));
    if (fault.ok() || folder.IsPurged(segment.id()) || ReadStub(folder, segment.id()).ok())
      continue;
    if (fault.Is(kMissingKey) || fault.Is(kArchiveUnreachable) || fault.Is(kArchiveRefused))
      return fault;
    (frames.ok() ? report.damaged_indexes : report.damaged).insert(segment.id());
    report.faults.push_back(fault.In(segment.name()));
  }
  if (const Result<Keyring> keyring = Keyring::Load(folder);
      keyring.ok() && !keyring->IsSavedIn(folder)) {
    report.faults.push_back(Status::Corrupt("a copy of the keyring is damaged").In(folder.path()));
  }
  return report;
}

}  // namespace binrelay
