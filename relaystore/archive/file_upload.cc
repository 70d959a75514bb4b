#include "relaystore/archive/file_upload.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/checksum.h"
#include "relaystore/format/index_file.h"
#include "relaystore/format/record.h"
#include "relaystore/format/segment_file.h"
#include "relaystore/recovery.h"

namespace binrelay {
namespace {

std::string PieceName(SegmentId id, StoredOffset start) {
  return fmt::format("{:010}.seg.{:012}", id.value, start.value);
}

std::uint64_t FingerprintUpTo(StoredOffset end, const Frames& frames) {
  std::string entries;
  ByteWriter out(entries);
  for (const auto& frame : frames) {
    if (frame->memory != nullptr || frame->stored_end() > end) break;
    out.U64(frame->body_at.value).U64(frame->body_checksum);
  }
  return Xxh3(entries);
}

// The pieces of an earlier upload that are still the start of the local file.
ArchivedFile ReusablePart(const ArchivedFile* earlier, const Frames& frames) {
  if (earlier == nullptr || earlier->fingerprint != FingerprintUpTo(earlier->copied, frames))
    return {};
  ArchivedFile file{.pieces = earlier->pieces, .copied = earlier->copied};
  if (earlier->copied < earlier->summary->stored_end) file.pieces.pop_back();
  return file;
}

Result<std::shared_ptr<const Frame>> FrameInMemory(const SegmentHeader& header, FilePos start,
                                                   Bytes events) {
  Frame frame{.start = start, .end = start + events.size()};
  TRY(TallyEvents(events, {header.id, start}, header.checksummed, frame.summary));
  std::shared_ptr<char[]> memory = std::make_unique_for_overwrite<char[]>(events.size());
  events.copy(memory.get(), events.size());
  frame.memory = std::move(memory);
  return std::make_shared<const Frame>(std::move(frame));
}

}  // namespace

// One object replaces the pieces, unless those may be the only sound copy.
Result<ArchivedFile> FileUploader::UploadClosed(const Segment& segment,
                                                const ArchivedFile* earlier) {
  TRY_ASSIGN(Frames frames, StoreReader(folder_, 0).FramesOf(segment));
  ArchivedFile file;
  if (const Status checked = CheckBodies(segment, frames); IsLoss(checked)) {
    log_.Error(
        fmt::format("{} is damaged on disk, and goes into the archive damaged ({}); stop the relay "
                    "and run binrelay repair",
                    segment.name(), checked.ToString()));
    file = ReusablePart(earlier, frames);
  } else {
    TRY(checked);
  }
  TRY(CopyFrames(*segment.header, frames, file));
  TRY(AddIndex({segment.header, segment.end, segment.after, file.copied}, std::move(frames), file));
  return file;
}

Result<ArchivedFile> FileUploader::UploadOpen(const Segment& segment, FilePos end,
                                              const ArchivedFile* earlier) {
  const SegmentHeader& header = *segment.header;
  TRY_ASSIGN(Frames frames, FramesUpTo(segment, end));
  ArchivedFile file = ReusablePart(earlier, frames);
  const auto unsealed =
      std::ranges::find_if(frames, [](const auto& frame) { return frame->memory != nullptr; });
  TRY(CopyFrames(header, {frames.begin(), unsealed}, file));

  std::string rest = file.pieces.empty() ? EncodeSegmentHeader(header) : "";
  for (auto& frame : std::ranges::subrange(unsealed, frames.end())) {
    TRY_ASSIGN(const SealedFrame sealed,
               SealFrame(*frame, header, file.copied + rest.size(), encoder_, folder_.cipher()));
    rest += sealed.entry + sealed.body;
    frame = sealed.frame;
  }
  if (!rest.empty()) {
    TRY_ASSIGN(file.pieces.emplace_back(), writer_.Upload(PieceName(header.id, file.copied), rest));
  }
  Segment summary{segment.header, end, header.before, file.copied + rest.size()};
  for (const auto& frame : frames) summary.after.Advance(frame->summary);
  TRY(AddIndex(std::move(summary), std::move(frames), file));
  return file;
}

Result<Frames> FileUploader::FramesUpTo(const Segment& segment, FilePos end) const {
  const SegmentHeader& header = *segment.header;
  if (end == header.head_end()) {
    TRY_ASSIGN(auto head, FrameInMemory(header, kFirstEventPos, header.head));
    return Frames{std::move(head)};
  }
  StoreReader reader(folder_, 0);
  TRY_ASSIGN(Frames frames, reader.FramesOf(segment));
  frames.erase(FrameAt(frames, end), frames.end());
  const FilePos start = frames.empty() ? kFirstEventPos : frames.back()->end;
  if (start == end) return frames;
  TRY_ASSIGN(const Chunk last, reader.Read(segment, start));
  TRY_ASSIGN(frames.emplace_back(),
             FrameInMemory(header, start, last.events.substr(0, end - start)));
  return frames;
}

// What a damaged file lacks goes up as zeros, so that all around it keeps its place.
Status FileUploader::CopyFrames(const SegmentHeader& header, const Frames& frames,
                                ArchivedFile& file) {
  const StoredOffset start = file.copied;
  if (!frames.empty() && frames.back()->stored_end() > start) {
    const auto local = folder_.fs().Open(folder_.SegmentPath(header.id), FileSystem::Mode::kRead);
    if (!IsLoss(local.status())) TRY(local.status());
    const auto content = [&](std::uint64_t offset, std::size_t count) -> Result<std::string> {
      Result<std::string> bytes =
          local.ok() ? (*local)->Read(start + offset, count) : std::string();
      if (bytes.ok()) bytes->resize(count);
      return bytes;
    };
    file.copied = frames.back()->stored_end();
    TRY_ASSIGN(file.pieces.emplace_back(),
               writer_.Upload(PieceName(header.id, start), file.copied - start, content));
  }
  file.fingerprint = FingerprintUpTo(file.copied, frames);
  return Status::Ok();
}

Status FileUploader::AddIndex(Segment summary, Frames frames, ArchivedFile& file) {
  file.summary = std::make_shared<const Segment>(summary);
  summary.sealed = std::make_shared<const Frames>(std::move(frames));
  TRY_ASSIGN(file.index, writer_.Upload(fmt::format("{:010}.idx", summary.id().value),
                                        EncodeIndex(summary, folder_.cipher())));
  return Status::Ok();
}

Status FileUploader::CheckBodies(const Segment& segment, const Frames& frames) const {
  TRY_ASSIGN(const auto file,
             folder_.fs().Open(folder_.SegmentPath(segment.id()), FileSystem::Mode::kRead));
  for (const auto& frame : frames) TRY(ReadFrameBody(*file, *frame));
  return Status::Ok();
}

}  // namespace binrelay
