#include "relaystore/write/disk_writer.h"

#include "relaystore/format/index_file.h"
#include "relaystore/format/segment_file.h"

namespace binrelay {
namespace {

Segment WithSealed(Segment segment, const Frames& added) {
  Frames frames = *segment.sealed;
  frames.insert(frames.end(), added.begin(), added.end());
  segment.stored_end = frames.back()->stored_end();
  segment.sealed = std::make_shared<const Frames>(std::move(frames));
  return segment;
}

// The stored offset that matches `end`, which is the edge of an earlier or a newly sealed frame.
StoredOffset StoredEndAt(FilePos end, const Segment& segment, const Frames& added) {
  for (const Frames* frames : {&added, segment.sealed.get()}) {
    const auto after = FrameAt(*frames, end);
    if (after != frames->begin()) return (*std::prev(after))->stored_end();
  }
  return FirstFrameAt(*segment.header);
}

}  // namespace

CommitResult DiskWriter::Write(const Commit& commit) {
  CommitResult result;
  result.status = WriteAll(commit, result);
  return result;
}

Status DiskWriter::WriteAll(const Commit& commit, CommitResult& result) {
  const Segment& first = commit.segments.front();
  if (first.id() == SegmentId{1} && first.stored_end == StoredOffset{}) TRY(journal_.Begin());
  for (const Segment& segment : commit.segments) {
    const bool closes = &segment != &commit.segments.back();
    TRY_ASSIGN(Frames frames, Seal(segment, closes));
    if (closes) TRY(WriteIndexFile(folder_, WithSealed(segment, frames)));
    result.segments.push_back({std::move(frames), FirstFrameAt(*segment.header)});
  }
  JournalHeader header = commit.journal;
  header.base.stored_end =
      StoredEndAt(header.base.end, commit.segments.back(), result.segments.back().frames);
  return journal_.Commit(header, commit.open_frame ? commit.open_frame->events_in_memory() : "");
}

Result<Frames> DiskWriter::Seal(const Segment& segment, bool closes) {
  const bool is_new = segment.stored_end == StoredOffset{};
  Frames sealed;
  // A closing segment is opened even with nothing to add, to cut off frames that were dropped.
  if (!is_new && !closes && segment.unsealed.empty()) return sealed;
  TRY_ASSIGN(auto writer,
             SegmentFileWriter::Open(folder_.fs(), folder_.SegmentPath(segment.id()),
                                     segment.header, segment.stored_end, folder_.cipher()));
  for (const auto& frame : segment.unsealed) {
    TRY_ASSIGN(sealed.emplace_back(), writer.Append(*frame, encoder_));
  }
  TRY(writer.Sync());
  if (is_new) TRY(folder_.fs().SyncFolder(folder_.SegmentsPath()));
  return sealed;
}

}  // namespace binrelay
