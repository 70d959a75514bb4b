#include "relaystore/archive/take_up.h"

#include "relaystore/format/index_file.h"
#include "relaystore/format/journal.h"
#include "relaystore/format/record.h"

namespace binrelay {
namespace {

Status Download(const StoreFolder& folder, const Segment& segment) {
  constexpr std::size_t kStep = std::size_t{4} << 20;
  const StoreFolder archive = folder.InArchive();
  TRY_ASSIGN(const auto from,
             archive.fs().Open(archive.SegmentPath(segment.id()), FileSystem::Mode::kRead));
  TRY_ASSIGN(const auto to,
             folder.fs().Open(folder.SegmentPath(segment.id()), FileSystem::Mode::kWrite));
  for (StoredOffset at; at < segment.stored_end; at += kStep) {
    TRY_ASSIGN(const std::string bytes, from->Read(at, kStep));
    TRY(to->Write(at, bytes));
  }
  return to->Sync();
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

Status TakeUpArchive(const StoreFolder& folder, const Catalog& catalog) {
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
  TRY(Download(folder, *view.live).In(view.live->name()));
  TRY(folder.fs().SyncFolder(folder.SegmentsPath()));
  return journal.Commit({*view.live, view.unlogged}, "");
}

}  // namespace binrelay
