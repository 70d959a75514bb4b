#include "cli/commands/archive_upkeep.h"

#include <fmt/format.h>

#include <thread>
#include "proxy/identity.h"
#include "relaystore/archive/archive.h"
#include "relaystore/archive/reasons.h"
#include "relaystore/format/index_file.h"
#include "relaystore/format/record.h"
#include "relaystore/retention/sweep.h"

namespace binrelay {

Result<Verification> VerifyArchive(const ArchivedStore& archive) {
  TRY_ASSIGN(Verification report, VerifyStore(archive.folder, {archive.view}));
  const Status catalog = archive.archive->VerifyCatalog();
  if (!IsLoss(catalog)) TRY(catalog);
  if (!catalog.ok()) report.faults.push_back(catalog);
  return report;
}

Result<Verification> VerifyArchive(const ArchivedStore& archive, const StoreView& store) {
  TRY_ASSIGN(Verification report, VerifyArchive(archive));
  for (const auto& file : *store.older) {
    if (!file->is_archived) continue;
    const std::optional<std::size_t> index = archive.view.IndexOf(file->id());
    if (index && *archive.view[*index]->header == *file->header &&
        archive.view[*index]->end == file->end)
      continue;
    // The relay drops its stubs a moment after the archive has deleted their files.
    if (!index && !archive.view.empty() && file->id() < archive.view[0]->id()) continue;
    report.faults.push_back(Status::Corrupt(
        fmt::format("the archive {} lacks {}", archive.folder.path(), file->name())));
  }
  return report;
}

StoreView::Segments LostOldestStubs(const StoreFolder& folder, const StoreView& store,
                                    const StoreView& archive) {
  const std::optional<std::size_t> first =
      store.empty() ? std::nullopt : archive.IndexOf(store[0]->id());
  if (!first || *archive[*first]->header != *store[0]->header) return {};
  StoreView::Segments lost;
  for (std::size_t i = *first; i > 0 && !folder.IsPurged(archive[i - 1]->id()); --i) {
    lost.push_back(archive[i - 1]);
  }
  return lost;
}

Result<std::unique_ptr<ArchiveUpkeep>> ArchiveUpkeep::Start(const StoreFolder& folder,
                                                            const std::optional<Uuid>& server_uuid,
                                                            Archiver::Renewal renewal) {
  TRY_ASSIGN(const Identity identity, Identity::LoadOrCreate(folder));
  TRY_ASSIGN(const RecoveredStore store, RecoverStore(folder));
  auto upkeep = std::make_unique<ArchiveUpkeep>(folder, server_uuid.value_or(identity.uuid));
  // A relay that has died keeps its lease for up to 30 seconds.
  Status flushed = upkeep->archiver_.Flush(store.view, renewal);
  for (int seconds = 0; seconds <= 30 && flushed.Is(kArchiveInUse); ++seconds) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    flushed = upkeep->archiver_.Flush(store.view, renewal);
  }
  TRY(flushed.In(folder.archive()->url()));
  return upkeep;
}

ArchiveUpkeep::ArchiveUpkeep(const StoreFolder& folder, const Uuid& server_uuid)
    : folder_(folder),
      archiver_(folder, {.relay = server_uuid.ToString(), .address = folder.path()}, Log()) {}

Status ArchiveUpkeep::Replace(SegmentId id, bool leaves_disk) {
  TRY_ASSIGN(Segment file, ReadIndexSummary(folder_, id));
  TRY(archiver_.Replace(file).In(folder_.archive()->url()));
  if (!leaves_disk) return Status::Ok();
  file.is_archived = true;
  StoreView::Segments leaving{std::make_shared<const Segment>(std::move(file))};
  return SweepArchived(folder_,
                       {.older = std::make_shared<const StoreView::Segments>(std::move(leaving))});
}

}  // namespace binrelay
