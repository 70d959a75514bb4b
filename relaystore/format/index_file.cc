#include "relaystore/format/index_file.h"

#include "relaystore/format/record.h"
#include "relaystore/format/segment_file.h"

namespace binrelay {
namespace {

Result<Frames> ParseIndex(Bytes contents, const Segment& segment) {
  TRY(TakeRecord(contents, RecordKind::kSummary));
  TRY_ASSIGN(const Bytes entries, TakeRecord(contents, RecordKind::kIndex));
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
    return Status::Corrupt("its entries are malformed");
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
    return Status::Corrupt("its summary is malformed or of another segment").In(path);
  }
  return segment;
}

}  // namespace

Status WriteIndexFile(const StoreFolder& folder, const Segment& segment) {
  std::string summary;
  ByteWriter summary_out(summary);
  segment.WriteSummary(summary_out);
  std::string entries;
  ByteWriter entries_out(entries);
  for (const auto& frame : *segment.sealed) {
    frame->Write(entries_out);
    entries_out.Varint(frame->body_at.value);
  }
  const std::string contents =
      EncodeRecord(RecordKind::kSummary, summary) + EncodeRecord(RecordKind::kIndex, entries);
  return ReplaceFile(folder.fs(), folder.IndexPath(segment.id()), contents).status();
}

Result<Segment> ReadIndexSummary(const StoreFolder& folder, SegmentId id) {
  return ReadSummary(folder.fs(), folder.IndexPath(id), id);
}

Result<Segment> ReadTombstone(const StoreFolder& folder, SegmentId id) {
  return ReadSummary(folder.fs(), folder.TombstonePath(id), id);
}

Result<Frames> ReadIndexFrames(const StoreFolder& folder, const Segment& segment) {
  const std::string path = folder.IndexPath(segment.id());
  TRY_ASSIGN(const std::string contents, ReadFile(folder.fs(), path));
  Result<Frames> frames = ParseIndex(contents, segment);
  if (!frames.ok()) return frames.status().In(path);
  return frames;
}

Result<Frames> RebuildFrames(const StoreFolder& folder, const Segment& segment) {
  Frames frames;
  const auto file = folder.fs().Open(folder.SegmentPath(segment.id()), FileSystem::Mode::kRead);
  if (file.ok()) {
    TRY_ASSIGN(FrameScan scan, ScanFrames(**file, *segment.header, segment.stored_end));
    frames = std::move(scan.frames);
  } else if (!IsLoss(file.status())) {
    return file.status();
  }
  const FilePos found_end = frames.empty() ? kFirstEventPos : frames.back()->end;
  if (found_end > segment.end) {
    return Status::Corrupt("it does not match its summary").In(folder.SegmentPath(segment.id()));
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
