#include "relaystore/format/segment_file.h"

#include <fmt/core.h>

#include "base/checksum.h"
#include "relaystore/format/record.h"

namespace binrelay {
namespace {

template <class T>
std::string PayloadOf(const T& value) {
  std::string payload;
  ByteWriter out(payload);
  value.Write(out);
  return payload;
}

// An entry is tied to its file, and holds its own offset. A body is tied to its entry.
std::string PlaceOfBody(const Frame& frame) {
  std::string place;
  ByteWriter(place).U64(frame.start.value).U64(frame.end.value).U64(frame.events_checksum);
  return place;
}

Result<Frame> ParseFrameEntry(Bytes payload, StoredOffset at, FilePos start, StoredOffset limit) {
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

Result<SealedFrame> SealFrame(const Frame& frame, const SegmentHeader& header, StoredOffset at,
                              FrameEncoder& encoder, const Cipher& cipher) {
  const Bytes events = frame.events_in_memory();
  TRY_ASSIGN(std::string body, frame.is_large()
                                   ? encoder.EncodeAsTheyAre(events)
                                   : encoder.Encode(events, {frame.start, header.checksummed}));
  Frame sealed = frame;
  sealed.codec = frame.is_large() ? Frame::Codec::kZstdEvents : Frame::Codec::kZstdStreams;
  sealed.memory = nullptr;
  sealed.events_checksum = Xxh3(events);
  sealed.tables = TablesChangedBy(events, header.checksummed);
  sealed.is_encrypted = cipher.encrypts();
  if (sealed.is_encrypted) body = cipher.Encrypt(body, PlaceOfBody(sealed));
  sealed.body_bytes = body.size();
  sealed.body_checksum = Xxh3(body);
  std::string entry =
      EncodeRecord(RecordKind::kFrame, PayloadOf(sealed), cipher, PayloadOf(header));
  sealed.body_at = at + entry.size();
  return SealedFrame{std::make_shared<const Frame>(std::move(sealed)), std::move(entry),
                     std::move(body)};
}

Result<SegmentFileWriter> SegmentFileWriter::Open(FileSystem& fs, const std::string& path,
                                                  std::shared_ptr<const SegmentHeader> header,
                                                  StoredOffset keep, Cipher cipher) {
  SegmentFileWriter writer;
  writer.cipher_ = std::move(cipher);
  TRY_ASSIGN(writer.file_, fs.Open(path, FileSystem::Mode::kWrite));
  TRY_ASSIGN(const StoredOffset end, writer.file_->End());
  if (end != keep) TRY(writer.file_->Truncate(keep));
  writer.end_ = keep;
  if (keep == StoredOffset{}) TRY(writer.Write(EncodeSegmentHeader(*header)));
  writer.header_ = std::move(header);
  return writer;
}

Result<std::shared_ptr<const Frame>> SegmentFileWriter::Append(const Frame& frame,
                                                               FrameEncoder& encoder) {
  TRY_ASSIGN(const SealedFrame sealed, SealFrame(frame, *header_, end_, encoder, cipher_));
  TRY(Write(sealed.entry));
  TRY(Write(sealed.body));
  return sealed.frame;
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
  TRY(file->Write({}, EncodeSegmentHeader(header)));
  return file->Sync();
}

std::string EncodeSegmentHeader(const SegmentHeader& header) {
  return EncodeRecord(RecordKind::kSegmentHeader, PayloadOf(header));
}

StoredOffset FirstFrameAt(const SegmentHeader& header) {
  return {EncodeSegmentHeader(header).size()};
}

Result<FrameScan> ScanFrames(File& file, const SegmentHeader& header, StoredOffset limit,
                             const Cipher& cipher) {
  const std::string place = PayloadOf(header);
  FrameScan scan;
  FilePos start = kFirstEventPos;
  for (StoredOffset at = FirstFrameAt(header); at < limit;) {
    StoredOffset body_at = at;
    const Result<std::string> entry = ReadRecord(file, body_at, RecordKind::kFrame, cipher, place);
    Result<Frame> frame =
        entry.ok() ? ParseFrameEntry(*entry, body_at, start, limit) : entry.status();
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

Result<std::string> ReadFrameBody(File& file, const Frame& frame) {
  if (frame.kind == Frame::Kind::kLost) return Status::Corrupt("the frame's entry is damaged");
  TRY_ASSIGN(std::string body, file.Read(frame.body_at, frame.body_bytes));
  if (body.size() < frame.body_bytes) return Status::Corrupt("the frame is cut short");
  if (Xxh3(body) != frame.body_checksum) return Status::Corrupt("the frame fails its checksum");
  return body;
}

Result<std::shared_ptr<const char[]>> ReadFrameEvents(File& file, const Frame& frame,
                                                      bool checksummed, FrameDecoder& decoder,
                                                      const Cipher& cipher) {
  TRY_ASSIGN(std::string body, ReadFrameBody(file, frame));
  if (frame.is_encrypted) {
    TRY_ASSIGN(body, cipher.Decrypt(body, PlaceOfBody(frame)));
  }
  std::shared_ptr<char[]> events = std::make_unique_for_overwrite<char[]>(frame.size());
  const std::span<char> room(events.get(), frame.size());
  TRY(frame.codec == Frame::Codec::kZstdEvents
          ? decoder.DecodeAsTheyAre(body, room)
          : decoder.Decode(body, {frame.start, checksummed}, room));
  if (Xxh3({events.get(), frame.size()}) != frame.events_checksum) {
    return Status::Corrupt("the frame's decoded events fail their checksum");
  }
  return events;
}

}  // namespace binrelay
