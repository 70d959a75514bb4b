#include "relaystore/verify.h"

#include <fmt/core.h>

#include "cli/commands/archive_upkeep.h"
#include "cli/commands/output.h"
#include "cli/commands/stored_source.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {
namespace {

std::string Summary(const Verification& report, std::string_view where) {
  const StoreView& view = report.view;
  if (view.empty()) return "no binlogs yet";
  return fmt::format("{} to {}, {} bytes of binlog in {} bytes {}", view[0]->name(),
                     view.End().position.ToString(), report.binlog_bytes, report.stored_bytes,
                     where);
}

// These return whether all is sound.
bool PrintReport(const StoreFolder& folder, const Verification& report, std::string_view where) {
  for (const Status& fault : report.faults) PrintLine(fault.ToString());
  PrintLine(fmt::format("{} is {}: {}", folder.path(), report.faults.empty() ? "sound" : "damaged",
                        Summary(report, where)));
  return report.faults.empty();
}

Result<bool> VerifyArchiveAlone(const StorePlace& place) {
  TRY_ASSIGN(const std::vector<std::string> names, FindArchivedSources(place));
  bool all_sound = true;
  for (const std::string& name : names) {
    TRY_ASSIGN(const ArchivedStore archive, OpenArchivedStore(name, place.config.storage()));
    TRY_ASSIGN(const Verification report, VerifyArchive(archive));
    all_sound &= PrintReport(archive.folder, report, "in the archive");
  }
  return all_sound;
}

Result<bool> VerifySource(const StoreFolder& folder, const StorageOptions& storage) {
  TRY_ASSIGN(Verification report, VerifyStore(folder));
  const StoreView& view = report.view;
  if (folder.archive() == nullptr) {
    if (std::ranges::any_of(*view.older, [](const auto& file) { return file->is_archived; })) {
      report.faults.push_back(
          Status::Corrupt("some binlogs are only in an archive; give its URL with --archive"));
    }
    return PrintReport(folder, report, "on disk");
  }
  const Result<ArchivedStore> archive = OpenArchivedStore(folder, storage);
  for (const auto& file :
       LostOldestStubs(folder, view, archive.ok() ? archive->view : StoreView())) {
    report.faults.push_back(Status::Corrupt(fmt::format(
        "the data folder has lost track of {}, which is in the archive", file->name())));
  }
  const bool is_sound = PrintReport(folder, report, "on disk");
  TRY(archive.status());
  TRY_ASSIGN(const Verification archived, VerifyArchive(*archive, view));
  const auto is_missing = [&](const auto& file) {
    return file->id() >= archive->view.durable_end.segment;
  };
  if (const auto count = std::ranges::count_if(*view.older, is_missing); count > 0) {
    PrintLine(fmt::format("closed files that are not in the archive yet: {}", count));
  }
  return PrintReport(archive->folder, archived, "in the archive") && is_sound;
}

Result<bool> VerifyDataFolder(const StorePlace& place) {
  PosixFileSystem fs;
  TRY_ASSIGN(const auto folders, FindSourceFolders(fs, place.config.data_dir, place.name));
  bool all_sound = true;
  for (const StoreFolder& bare : folders) {
    TRY_ASSIGN(const StoreFolder folder, OpenStoreFolder(bare, place.config.storage()));
    TRY_ASSIGN(const bool is_sound, VerifySource(folder, place.config.storage()));
    all_sound &= is_sound;
  }
  return all_sound;
}

}  // namespace

Status RunVerify(const StoreArguments& store) {
  TRY_ASSIGN(const StorePlace place, StorePlace::Of(store));
  TRY_ASSIGN(const bool all_sound,
             place.is_archive_alone ? VerifyArchiveAlone(place) : VerifyDataFolder(place));
  if (all_sound) return Status::Ok();
  return Status::Corrupt("the store is damaged; stop the relay and run binrelay repair");
}

}  // namespace binrelay
