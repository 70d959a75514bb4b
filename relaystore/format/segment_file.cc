#include "relaystore/format/segment_file.h"

#include <fmt/core.h>

#include "base/checksum.h"
#include "relaystore/format/record.h"

namespace binrelay {
namespace {

template <class T>
std::string RecordOf(RecordKind kind, const T& value) {
  std::string payload;
  ByteWriter out(payload);
  value.Write(out);
  return EncodeRecord(kind, payload);
}

Result<Frame> ReadFrameEntry(File& file, StoredOffset at, FilePos start, StoredOffset limit) {
  TRY_ASSIGN(const std::string payload, ReadRecord(file, at, RecordKind::kFrame));
  ByteReader in(payload);
  Frame frame = Frame::Read(in);
  frame.body_at = at;
  if (!in.finished() || frame.start != start || frame.kind == Frame::Kind::kLost) {
    return Status::Corrupt("a frame's entry is malformed");
  }
  if (frame.stored_end() > limit) return Status::Corrupt("a frame is cut short");
  return frame;
}

}  // namespace

Result<SegmentFileWriter> SegmentFileWriter::Open(FileSystem& fs, const std::string& path,
                                                  std::shared_ptr<const SegmentHeader> header,
                                                  StoredOffset keep) {
  SegmentFileWriter writer;
  TRY_ASSIGN(writer.file_, fs.Open(path, FileSystem::Mode::kWrite));
  TRY_ASSIGN(const StoredOffset end, writer.file_->End());
  if (end != keep) TRY(writer.file_->Truncate(keep));
  writer.end_ = keep;
  if (keep == StoredOffset{}) TRY(writer.Write(RecordOf(RecordKind::kSegmentHeader, *header)));
  writer.header_ = std::move(header);
  return writer;
}

Result<std::shared_ptr<const Frame>> SegmentFileWriter::Append(const Frame& frame,
                                                               FrameEncoder& encoder) {
  const Bytes events = frame.events_in_memory();
  TRY_ASSIGN(const std::string body, encoder.Encode(events, {frame.start, header_->checksummed}));
  Frame sealed = frame;
  sealed.memory = nullptr;
  sealed.body_bytes = body.size();
  sealed.body_checksum = Xxh3(body);
  sealed.events_checksum = Xxh3(events);
  TRY(Write(RecordOf(RecordKind::kFrame, sealed)));
  sealed.body_at = end_;
  TRY(Write(body));
  return std::make_shared<const Frame>(std::move(sealed));
}

Status SegmentFileWriter::Write(Bytes bytes) {
  TRY(file_->Write(end_, bytes));
  end_ += bytes.size();
  return Status::Ok();
}

Result<SegmentHeader> ReadSegmentHeader(File& file, StoredOffset& at) {
  at = {};
  TRY_ASSIGN(const std::string payload, ReadRecord(file, at, RecordKind::kSegmentHeader));
  ByteReader in(payload);
  SegmentHeader header = SegmentHeader::Read(in);
  if (!in.finished()) return Status::Corrupt("the segment's header is malformed");
  return header;
}

Status RestoreSegmentHeader(FileSystem& fs, const std::string& path, const SegmentHeader& header) {
  TRY_ASSIGN(const auto file, fs.Open(path, FileSystem::Mode::kWrite));
  TRY(file->Write({}, RecordOf(RecordKind::kSegmentHeader, header)));
  return file->Sync();
}

StoredOffset FirstFrameAt(const SegmentHeader& header) {
  return {RecordOf(RecordKind::kSegmentHeader, header).size()};
}

Result<FrameScan> ScanFrames(File& file, const SegmentHeader& header, StoredOffset limit) {
  FrameScan scan;
  FilePos start = kFirstEventPos;
  for (StoredOffset at = FirstFrameAt(header); at < limit;) {
    Result<Frame> frame = ReadFrameEntry(file, at, start, limit);
    if (!frame.ok()) {
      if (!IsLoss(frame.status())) return frame.status();
      scan.damage = frame.status().In(fmt::format("at byte {}", at.value));
      break;
    }
    at = frame->stored_end();
    start = frame->end;
    scan.frames.push_back(std::make_shared<const Frame>(*std::move(frame)));
  }
  return scan;
}

Result<std::shared_ptr<const char[]>> ReadFrameEvents(File& file, const Frame& frame,
                                                      bool checksummed, FrameDecoder& decoder) {
  if (frame.kind == Frame::Kind::kLost) return Status::Corrupt("its entry is damaged");
  TRY_ASSIGN(const std::string body, file.Read(frame.body_at, frame.body_bytes));
  if (body.size() < frame.body_bytes) return Status::Corrupt("it is cut short");
  if (Xxh3(body) != frame.body_checksum) return Status::Corrupt("it fails its checksum");
  std::shared_ptr<char[]> events = std::make_unique_for_overwrite<char[]>(frame.size());
  TRY(decoder.Decode(body, {frame.start, checksummed}, {events.get(), frame.size()}));
  if (Xxh3({events.get(), frame.size()}) != frame.events_checksum) {
    return Status::Corrupt("its decoded events fail their checksum");
  }
  return events;
}

}  // namespace binrelay
