#include "relaystore/write/segment_rebuilder.h"

#include <fmt/core.h>

#include <tuple>

#include "base/checksum.h"
#include "relaystore/format/index_file.h"
#include "relaystore/format/journal.h"
#include "relaystore/read/reader.h"

namespace binrelay {
namespace {

std::string DraftPath(const StoreFolder& folder, SegmentId id) {
  return folder.SegmentPath(id) + ".tmp";
}

Status Differs(FilePos from) {
  return Status::Diverged(
      fmt::format("the source has a binlog file of the same name, but it is not the stored one: "
                  "they differ after position {}",
                  from.value));
}

Result<std::unique_ptr<SegmentRebuilder>> Replacing(const Segment& old, const StoreFolder& folder,
                                                    const StoreView& view) {
  TRY_ASSIGN(Frames frames, StoreReader(folder, 0).FramesOf(old));
  TRY_ASSIGN(auto writer, SegmentFileWriter::Open(folder.fs(), DraftPath(folder, old.id()),
                                                  old.header, {}, folder.cipher()));
  return std::make_unique<SegmentRebuilder>(folder, view, old, std::move(frames),
                                            std::move(writer));
}

}  // namespace

Result<std::unique_ptr<SegmentRebuilder>> SegmentRebuilder::Start(const StoreFolder& folder,
                                                                  const StoreView& view,
                                                                  SegmentId id) {
  return Replacing(*view[*view.IndexOf(id)], folder, view);
}

Result<std::unique_ptr<SegmentRebuilder>> SegmentRebuilder::StartLost(const StoreFolder& folder,
                                                                      const StoreView& view,
                                                                      std::size_t previous,
                                                                      std::string name,
                                                                      std::string head) {
  SegmentHeader header{.id = view[previous]->id().next(),
                       .epoch = view[previous]->epoch(),
                       .name = std::move(name),
                       .head = std::move(head),
                       .before = view[previous]->after};
  TRY(header.ParseHead());
  header.before.gtids.Add(header.previous_gtids);
  return StartLost(folder, view, std::move(header));
}

Result<std::unique_ptr<SegmentRebuilder>> SegmentRebuilder::StartLost(const StoreFolder& folder,
                                                                      const StoreView& view,
                                                                      SegmentHeader header) {
  // Like a segment whose end is lost, it stands in the store as one lost byte.
  Segment old{.end = kFirstEventPos + 1, .after = header.before};
  old.sealed = std::make_shared<const Frames>(Frames{std::make_shared<const Frame>(
      Frame{.start = kFirstEventPos, .end = old.end, .kind = Frame::Kind::kLost})});
  old.header = std::make_shared<const SegmentHeader>(std::move(header));
  return Replacing(old, folder, view);
}

SegmentRebuilder::SegmentRebuilder(StoreFolder folder, StoreView view, Segment old,
                                   Frames old_frames, SegmentFileWriter writer)
    : folder_(std::move(folder)),
      view_(std::move(view)),
      old_(std::move(old)),
      old_frames_(std::move(old_frames)),
      knows_end_(old_frames_.back()->size() >= kEventHeaderBytes),
      writer_(std::move(writer)),
      builder_({old_.id(), kFirstEventPos}, kDefaultFrameBytes) {}

SegmentRebuilder::~SegmentRebuilder() {
  std::ignore = folder_.fs().Remove(DraftPath(folder_, old_.id()));
}

Status SegmentRebuilder::Append(const Event& event) {
  TRY(CompareWithOld(event));
  TRY(builder_.Append(event));
  return SealFullFrames();
}

Status SegmentRebuilder::CompareWithOld(const Event& event) {
  const FilePos offset = builder_.next_offset();
  const SegmentHeader& header = *old_.header;
  if (offset < header.head_end() &&
      !Bytes(header.head).substr(offset - kFirstEventPos).starts_with(event.bytes())) {
    return Differs(offset);
  }
  const auto found = FrameAt(old_frames_, offset);
  if (found == old_frames_.end() || (*found)->kind == Frame::Kind::kLost) return Status::Ok();
  const Frame& frame = **found;
  unchecked_ += event.bytes();
  if (unchecked_.size() < frame.size()) return Status::Ok();
  const std::uint64_t expected =
      frame.memory != nullptr ? Xxh3(frame.events_in_memory()) : frame.events_checksum;
  return Xxh3(std::exchange(unchecked_, {})) == expected ? Status::Ok() : Differs(frame.start);
}

Status SegmentRebuilder::SealFullFrames() {
  for (const auto& frame : builder_.TakeFull()) {
    TRY_ASSIGN(frames_.emplace_back(), writer_.Append(*frame, encoder_));
  }
  return Status::Ok();
}

Status SegmentRebuilder::Install() {
  builder_.Finish();
  TRY(SealFullFrames());
  TRY(writer_.Sync());
  Segment rebuilt{.header = old_.header,
                  .end = builder_.next_offset(),
                  .after = old_.header->before,
                  .stored_end = writer_.end(),
                  .sealed = std::make_shared<const Frames>(frames_)};
  for (const auto& frame : frames_) rebuilt.after.Advance(frame->summary);
  const bool same_end =
      knows_end_ ? rebuilt.end == old_.end : rebuilt.end > old_.end && LeadsToNextFile(rebuilt);
  if (!same_end || !rebuilt.after.gtids.Contains(old_.after.gtids)) return Differs(rebuilt.end);
  return Swap(rebuilt);
}

// The next file's header says what was counted up to there.
bool SegmentRebuilder::LeadsToNextFile(const Segment& rebuilt) const {
  const std::optional<std::size_t> index = view_.IndexOf(rebuilt.id().next());
  if (!index || view_[*index]->epoch() != rebuilt.epoch()) return true;
  const SegmentHeader& next = *view_[*index]->header;
  TransactionSummary reached = rebuilt.after;
  reached.gtids.Add(next.previous_gtids);
  return reached == next.before;
}

// The old summary goes first, so a crash leaves a segment without one, which recovery scans. That
// needs the segment's own header, which may be the very thing that is damaged.
Status SegmentRebuilder::Swap(const Segment& rebuilt) {
  FileSystem& fs = folder_.fs();
  const bool is_live = rebuilt.id() == view_.live->id();
  TRY(RestoreSegmentHeader(fs, folder_.SegmentPath(rebuilt.id()), *rebuilt.header));
  TRY(fs.SyncFolder(folder_.SegmentsPath()));
  TRY(fs.Remove(is_live ? folder_.JournalPath() : folder_.IndexPath(rebuilt.id())));
  TRY(fs.SyncFolder(is_live ? folder_.path() : folder_.SegmentsPath()));
  TRY(fs.Rename(DraftPath(folder_, rebuilt.id()), folder_.SegmentPath(rebuilt.id())));
  TRY(fs.SyncFolder(folder_.SegmentsPath()));
  if (!is_live) {
    TRY(WriteIndexFile(folder_, rebuilt));
    return fs.Remove(folder_.StubPath(rebuilt.id()));
  }
  return JournalWriter(folder_).Commit({rebuilt, view_.unlogged}, "");
}

}  // namespace binrelay
