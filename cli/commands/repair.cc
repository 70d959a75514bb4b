#include "proxy/upstream/repair.h"

#include <fmt/format.h>

#include "cli/commands/archive_upkeep.h"
#include "cli/commands/output.h"
#include "cli/commands/stored_source.h"
#include "net/loop.h"
#include "relaystore/format/index_file.h"
#include "relaystore/posix_file_system.h"
#include "relaystore/write/segment_copy.h"

namespace binrelay {
namespace {

// Mends one source's folder from its archive or its source, and then its archive from the folder.
class Repair {
 public:
  Repair(const RelayOptions& options, StoreFolder folder, StorageOptions storage)
      : options_(options), folder_(std::move(folder)), storage_(std::move(storage)) {}

  // Returns whether all is sound afterwards.
  Result<bool> Run() {
    Status archive_error;
    if (folder_.archive() != nullptr) archive_error = OpenArchive();
    TRY_ASSIGN(const bool is_sound, MendFolder());
    TRY(archive_error);
    if (!archive_) return is_sound;
    TRY_ASSIGN(const bool is_archive_sound, MendArchive());
    return is_sound && is_archive_sound;
  }

 private:
  static bool Conclude(const StoreFolder& folder, const Verification& report) {
    for (const Status& fault : report.faults) PrintLine(fault.ToString());
    PrintLine(folder.path() + (report.faults.empty() ? " is sound" : " is still damaged"));
    return report.faults.empty();
  }

  Status OpenArchive() {
    TRY_ASSIGN(archive_, OpenArchivedStore(folder_, storage_));
    return Status::Ok();
  }

  Status RestoreOldestStubs() const {
    TRY_ASSIGN(const RecoveredStore store, RecoverStore(folder_));
    for (const auto& file : LostOldestStubs(folder_, store.view, archive_->view)) {
      TRY(ReplaceFile(folder_.fs(), folder_.StubPath(file->id()), EncodeSummary(*file)));
      PrintLine("found " + file->name() + " in the archive");
    }
    return Status::Ok();
  }

  Result<bool> MendFolder() {
    if (archive_) TRY(RestoreOldestStubs());
    TRY_ASSIGN(Verification report, VerifyStore(folder_));
    if (!report.faults.empty()) {
      for (const SegmentId id : report.damaged) Restore(report.view, id);
      TRY(RestoreLost());
      TRY(RewriteMetadata(report));
      TRY_ASSIGN(report, VerifyStore(folder_));
    }
    still_damaged_ = report.damaged;
    return Conclude(folder_, report);
  }

  // A file of which nothing is left builds on the one before it, so the store is read anew each
  // time.
  Status RestoreLost() {
    TRY_ASSIGN(RecoveredStore store, RecoverStore(folder_));
    for (std::size_t i = 1; i < store.view.size(); ++i) {
      const SegmentId id = store.view[i - 1]->id().next();
      if (id == store.view[i]->id() || !Restore(store.view, id)) continue;
      TRY_ASSIGN(store, RecoverStore(folder_));
    }
    return Status::Ok();
  }

  // Opening a store writes its journal, and every index that is missing, anew.
  Status RewriteMetadata(const Verification& report) {
    for (const SegmentId id : report.damaged_indexes)
      TRY(folder_.fs().Remove(folder_.IndexPath(id)));
    TRY_ASSIGN(const Keyring keyring, Keyring::Load(folder_));
    if (!keyring.IsSavedIn(folder_)) TRY(keyring.Save(folder_));
    TRY_ASSIGN(const auto store, Store::Open(folder_, StoreOptions(), loop_, Log()));
    return loop_.RunUntilDone(store->Close());
  }

  // Says how it went. A file from before a failover may now be at any of the addresses.
  bool Restore(const StoreView& view, SegmentId id) {
    const std::string name = FileNameOf(view, id);
    std::vector<std::string> reasons;
    const auto succeeds = [&](const Status& outcome, const std::string& place) {
      if (!outcome.ok()) reasons.push_back(outcome.In(place).ToString());
      return outcome.ok();
    };
    if (archive_ && succeeds(CopyFromArchive(view, id), archive_->folder.path())) {
      PrintLine("restored " + name + " from the archive");
      return true;
    }
    std::vector<Address> addresses = options_.follow.failover;
    if (!options_.source.address.host.empty())
      addresses.insert(addresses.begin(), options_.source.address);
    if (addresses.empty()) reasons.emplace_back("no --source is given");
    for (const Address& address : addresses) {
      auto fetch = RefetchSegment(loop_.runtime(), options_.source.At(address), folder_, view, id);
      if (!succeeds(loop_.RunUntilDone(std::move(fetch)), address.ToString())) continue;
      PrintLine("fetched " + name + " again");
      return true;
    }
    PrintLine(fmt::format("cannot fetch {} again: {}", name, Join(reasons, "; ")));
    return false;
  }

  Status CopyFromArchive(const StoreView& view, SegmentId id) const {
    const std::optional<std::size_t> index = archive_->view.IndexOf(id);
    if (!index) return Status::NotFound("the archive does not have " + FileNameOf(view, id));
    StoreReader reader(archive_->folder, 0);
    return RebuildFromCopy(folder_, view, reader, *archive_->view[*index]);
  }

  Result<bool> MendArchive() {
    TRY_ASSIGN(RecoveredStore store, RecoverStore(folder_));
    TRY_ASSIGN(Verification report, VerifyArchive(*archive_, store.view));
    if (!report.faults.empty()) {
      report.damaged.merge(report.damaged_indexes);
      TRY(UploadAgain(store.view, report.damaged));
      TRY(OpenArchive());
      TRY_ASSIGN(report, VerifyArchive(*archive_, store.view));
    }
    return Conclude(archive_->folder, report);
  }

  Status UploadAgain(const StoreView& view, const std::set<SegmentId>& damaged) {
    const bool renews_open =
        damaged.contains(archive_->view.durable_end.segment) && still_damaged_.empty();
    TRY_ASSIGN(const auto upkeep,
               ArchiveUpkeep::Start(folder_, options_.server_uuid,
                                    renews_open ? Archiver::Renewal::kCatalogAndOpenFile
                                                : Archiver::Renewal::kCatalog));
    for (const SegmentId id : damaged) {
      const std::optional<std::size_t> index = view.IndexOf(id);
      if (!index || still_damaged_.contains(id)) continue;
      const Segment& file = *view[*index];
      if (file.is_archived && !Restore(view, id)) continue;
      if (id != view.live->id()) TRY(upkeep->Replace(id, file.is_archived));
      PrintLine("archived " + file.name() + " again");
    }
    return Status::Ok();
  }

  const RelayOptions& options_;
  StoreFolder folder_;
  StorageOptions storage_;
  Loop loop_{1};
  std::optional<ArchivedStore> archive_;
  std::set<SegmentId> still_damaged_;
};

// An archive may be all that is left to repair from.
Result<Config> LoadRepairConfig(ConfigArguments arguments, const std::string& name) {
  TRY_ASSIGN(const Config given, LoadStorageConfig(arguments));
  arguments.needs_source_url = !given.sources.empty() || given.archive.location.url.empty();
  TRY_ASSIGN(Config config, LoadConfig(arguments));
  // Without a file, --name may be all that names the source.
  RelayOptions& first = config.sources.front().relay;
  const bool is_unnamed = arguments.file.empty() && config.sources.size() == 1 &&
                          !config.given.contains("source." + first.name + ".name");
  if (is_unnamed && !name.empty()) first.name = name;
  std::erase_if(config.sources,
                [&](const auto& source) { return !name.empty() && source.relay.name != name; });
  if (config.sources.empty()) return Status::Invalid("no source is named " + name);
  return config;
}

}  // namespace

Status RunRepair(const ConfigArguments& arguments, const std::string& name) {
  TRY_ASSIGN(const Config config, LoadRepairConfig(arguments, name));
  PosixFileSystem fs;
  TRY(FindSourceFolders(fs, config.data_dir,
                        ""));  // Before locking, which would create the folder.
  TRY_ASSIGN(const auto lock, fs.LockFolder(config.data_dir));
  bool all_sound = true;
  for (const SourceConfig& source : config.sources) {
    TRY_ASSIGN(const auto folders, FindSourceFolders(fs, config.data_dir, source.relay.name));
    TRY_ASSIGN(const StoreFolder folder, OpenStoreFolder(folders.front(), config.storage()));
    TRY_ASSIGN(const bool is_sound, Repair(source.relay, folder, config.storage()).Run());
    all_sound = all_sound && is_sound;
  }
  if (all_sound) return Status::Ok();
  return Status::Corrupt(
      "some damage remains; the relay still serves the binlogs before and after the damage");
}

}  // namespace binrelay
