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

// These three return whether all is sound.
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
    all_sound &= PrintReport(archive.folder, report, "of objects");
  }
  return all_sound;
}

Result<bool> VerifyDataFolder(const StorePlace& place) {
  PosixFileSystem fs;
  TRY_ASSIGN(const auto folders, FindSourceFolders(fs, place.config.data_dir, place.name));
  bool all_sound = true;
  for (const StoreFolder& bare : folders) {
    TRY_ASSIGN(const StoreFolder folder, OpenStoreFolder(bare, place.config.storage()));
    TRY_ASSIGN(const Verification report, VerifyStore(folder));
    all_sound &= PrintReport(folder, report, "on disk");
    if (folder.archive() == nullptr) continue;
    TRY_ASSIGN(const ArchivedStore archive, OpenArchivedStore(folder, place.config.storage()));
    TRY_ASSIGN(const Verification archived, VerifyArchive(archive, report.view));
    all_sound &= PrintReport(archive.folder, archived, "of objects");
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
