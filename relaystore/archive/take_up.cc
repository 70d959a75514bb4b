#include "relaystore/archive/take_up.h"

#include "relaystore/format/index_file.h"
#include "relaystore/format/journal.h"
#include "relaystore/format/record.h"
#include "relaystore/format/segment_file.h"

namespace binrelay {
namespace {

Status Download(const StoreFolder& archive, const Segment& segment, File& to) {
  constexpr std::size_t kStep = std::size_t{1} << 20;
  TRY_ASSIGN(const auto from,
             archive.fs().Open(archive.SegmentPath(segment.id()), FileSystem::Mode::kRead));
  for (StoredOffset at; at < segment.stored_end; at += kStep) {
    TRY_ASSIGN(const std::string bytes, from->Read(at, kStep));
    TRY(to.Write(at, bytes));
  }
  return Status::Ok();
}

// Returns the summary of its whole transactions before any damage.
Result<Segment> CopyOpenFile(const StoreFolder& folder, const Segment& segment) {
  const SegmentHeader& header = *segment.header;
  TRY_ASSIGN(const auto file,
             folder.fs().Open(folder.SegmentPath(header.id), FileSystem::Mode::kWrite));
  if (const Status copied = Download(folder.InArchive(), segment, *file); !IsLoss(copied))
    TRY(copied);
  TRY(file->Write({}, EncodeSegmentHeader(header)));
  TRY(file->Sync());

  TRY_ASSIGN(const FrameScan scan, ScanFrames(*file, header, segment.stored_end, folder.cipher()));
  Segment sound{
      .header = segment.header, .after = header.before, .stored_end = FirstFrameAt(header)};
  for (const auto& frame : scan.frames) {
    const Status read = ReadFrameBody(*file, *frame).status();
    if (IsLoss(read)) break;
    TRY(read);
    if (frame->kind != Frame::Kind::kWhole) continue;
    sound.end = frame->end;
    sound.after.Advance(frame->summary);
    sound.stored_end = frame->stored_end();
  }
  return sound;
}

Status DownloadSideFiles(const StoreFolder& folder) {
  const StoreFolder archive = folder.InArchive();
  for (const std::string_view name : kSideFileNames) {
    const Result<std::string> contents = ReadFile(archive.fs(), archive.PathOf(name));
    if (IsLoss(contents.status())) continue;
    TRY(contents.status());
    TRY(ReplaceFile(folder.fs(), folder.PathOf(name), *contents));
  }
  return Status::Ok();
}

// Nothing counts before the journal's commit, so the folder is synced once, at the end.
Status WriteSummary(const StoreFolder& folder, const std::string& path, const Segment& segment) {
  TRY_ASSIGN(const auto file, folder.fs().Open(path, FileSystem::Mode::kWrite));
  TRY(file->Write({}, EncodeSummary(segment)));
  return file->Sync();
}

Status ClearSegments(const StoreFolder& folder) {
  TRY_ASSIGN(const std::vector<std::string> names, folder.fs().List(folder.SegmentsPath()));
  for (const std::string& name : names) TRY(folder.fs().Remove(folder.SegmentsPath() + "/" + name));
  return Status::Ok();
}

}  // namespace

Result<bool> IsUnused(const StoreFolder& folder) {
  const Result<Journal> journal = ReadJournal(folder);
  if (journal.ok()) return !journal->has_commit();
  if (!IsLoss(journal.status())) return journal.status();
  TRY_ASSIGN(const std::vector<SegmentId> ids, folder.ListSegments());
  return ids.empty();
}

Result<FilePos> TakeUpArchive(const StoreFolder& folder, const Catalog& catalog) {
  const StoreView view = catalog.View();
  JournalWriter journal(folder);
  TRY(journal.Begin());
  TRY(ClearSegments(folder));
  if (!catalog.keyring.empty()) TRY(catalog.keyring.Save(folder));
  TRY(DownloadSideFiles(folder));
  for (const auto& end : *view.purged_ends)
    TRY(WriteSummary(folder, folder.TombstonePath(end->id()), *end));
  for (const auto& file : *view.older)
    TRY(WriteSummary(folder, folder.StubPath(file->id()), *file));
  TRY_ASSIGN(const Segment live, CopyOpenFile(folder, *view.live));
  TRY(folder.fs().SyncFolder(folder.SegmentsPath()));
  const bool is_bare = live.end == kFirstEventPos;
  TRY(journal.Commit({live, view.unlogged}, is_bare ? Bytes(live.header->head) : Bytes()));
  return is_bare ? live.header->head_end() : live.end;
}

}  // namespace binrelay
