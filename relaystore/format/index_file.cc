#include "relaystore/format/index_file.h"

#include "relaystore/format/record.h"
#include "relaystore/format/segment_file.h"

namespace binrelay {
namespace {

Result<Frames> ParseIndex(Bytes contents, const Segment& segment, const Cipher& cipher) {
  TRY_ASSIGN(const Bytes summary, TakeRecord(contents, RecordKind::kSummary));
  TRY_ASSIGN(const std::string entries, TakeRecord(contents, RecordKind::kIndex, cipher, summary));
  ByteReader in(entries);
  Frames frames;
  FilePos end = kFirstEventPos;
  while (!in.empty()) {
    Frame frame = Frame::Read(in);
    frame.body_at = StoredOffset{in.Varint()};
    if (std::exchange(end, frame.end) != frame.start) in.Fail();
    frames.push_back(std::make_shared<const Frame>(std::move(frame)));
  }
  if (!in.ok() || !contents.empty() || end != segment.end) {
    return Status::Corrupt("the index's entries are malformed");
  }
  return frames;
}

Result<Segment> ReadSummary(FileSystem& fs, const std::string& path, SegmentId id) {
  TRY_ASSIGN(const auto file, fs.Open(path, FileSystem::Mode::kRead));
  StoredOffset at;
  const Result<std::string> summary = ReadRecord(*file, at, RecordKind::kSummary);
  if (!summary.ok()) return summary.status().In(path);
  ByteReader in(*summary);
  Segment segment = Segment::ReadSummary(in);
  if (!in.finished() || segment.id() != id) {
    return Status::Corrupt("the index's summary is malformed, or belongs to another segment")
        .In(path);
  }
  return segment;
}

}  // namespace

std::string EncodeSummary(const Segment& segment) {
  std::string summary;
  ByteWriter out(summary);
  segment.WriteSummary(out);
  return EncodeRecord(RecordKind::kSummary, summary);
}

std::string EncodeIndex(const Segment& segment, const Cipher& cipher) {
  std::string entries;
  ByteWriter entries_out(entries);
  for (const auto& frame : *segment.sealed) {
    frame->Write(entries_out);
    entries_out.Varint(frame->body_at.value);
  }
  const std::string summary = EncodeSummary(segment);
  const Bytes place = Bytes(summary).substr(kRecordHeaderBytes);
  return summary + EncodeRecord(RecordKind::kIndex, entries, cipher, place);
}

Status WriteIndexFile(const StoreFolder& folder, const Segment& segment) {
  const std::string contents = EncodeIndex(segment, folder.cipher());
  return ReplaceFile(folder.fs(), folder.IndexPath(segment.id()), contents).status();
}

Result<Segment> ReadIndexSummary(const StoreFolder& folder, SegmentId id) {
  return ReadSummary(folder.fs(), folder.IndexPath(id), id);
}

Result<Segment> ReadTombstone(const StoreFolder& folder, SegmentId id) {
  return ReadSummary(folder.fs(), folder.TombstonePath(id), id);
}

Result<Segment> ReadStub(const StoreFolder& folder, SegmentId id) {
  TRY_ASSIGN(Segment segment, ReadSummary(folder.fs(), folder.StubPath(id), id));
  segment.is_archived = true;
  return segment;
}

Result<Frames> ReadIndexFrames(const StoreFolder& folder, const Segment& segment) {
  const std::string path = folder.IndexPath(segment.id());
  TRY_ASSIGN(const std::string contents, ReadFile(folder.fs(), path));
  Result<Frames> frames = ParseIndex(contents, segment, folder.cipher());
  if (!frames.ok()) return frames.status().In(path);
  return frames;
}

Result<Frames> RebuildFrames(const StoreFolder& folder, const Segment& segment) {
  Frames frames;
  const auto file = folder.fs().Open(folder.SegmentPath(segment.id()), FileSystem::Mode::kRead);
  if (file.ok()) {
    TRY_ASSIGN(FrameScan scan,
               ScanFrames(**file, *segment.header, segment.stored_end, folder.cipher()));
    frames = std::move(scan.frames);
  } else if (!IsLoss(file.status())) {
    return file.status();
  }
  const FilePos found_end = frames.empty() ? kFirstEventPos : frames.back()->end;
  if (found_end > segment.end) {
    return Status::Corrupt("the segment does not match the summary in its index")
        .In(folder.SegmentPath(segment.id()));
  }
  if (found_end < segment.end) {
    TransactionSummary found = segment.header->before;
    for (const auto& frame : frames) found.Advance(frame->summary);
    frames.push_back(std::make_shared<const Frame>(Frame{.start = found_end,
                                                         .end = segment.end,
                                                         .kind = Frame::Kind::kLost,
                                                         .summary = segment.after.Since(found),
                                                         .body_at = segment.stored_end}));
  }
  return frames;
}

}  // namespace binrelay
