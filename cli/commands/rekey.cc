#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/archive_upkeep.h"
#include "cli/commands/output.h"
#include "cli/commands/stored_source.h"
#include "relaystore/archive/archive.h"
#include "relaystore/posix_file_system.h"
#include "relaystore/write/segment_copy.h"

namespace binrelay {
namespace {

Result<bool> HasPlainFrames(const StoreFolder& folder, const Segment& file) {
  TRY_ASSIGN(const Frames frames, StoreReader(folder, 0).FramesOf(file));
  return !std::ranges::all_of(frames, [](const auto& frame) { return frame->is_encrypted; });
}

// With the keys that other relays have added to the archive.
Result<StoreFolder> Rewrap(const StoreFolder& bare, const StorageOptions& storage) {
  TRY_ASSIGN(const StoreFolder folder, PrepareStoreFolder(bare, storage));
  TRY_ASSIGN(Keyring keyring, Keyring::Load(folder));
  if (folder.archive() != nullptr) {
    TRY_ASSIGN(const auto catalog, folder.archive()->Snapshot());
    keyring.Merge(catalog->keyring);
  }
  TRY(keyring.Rewrap(*storage.keys).In(folder.path()));
  TRY(keyring.Save(folder));
  return OpenStoreFolder(bare, storage);
}

Status EncryptFile(const StoreFolder& folder, const StoreView& view, const Segment& file) {
  StoreReader reader(folder, 0);
  return RebuildFromCopy(folder, view, reader, file).In(file.name());
}

// The open file counts as plain while its journal has events, which come back without a mark.
Status EncryptFolder(const StoreFolder& folder, const StoreView& view) {
  for (std::size_t i = 0; i < view.size(); ++i) {
    if (view[i]->is_archived) continue;
    TRY_ASSIGN(const bool is_plain, HasPlainFrames(folder, *view[i]));
    if (!is_plain) continue;
    TRY(EncryptFile(folder, view, *view[i]));
    PrintLine("encrypted " + view[i]->name());
  }
  return Status::Ok();
}

// A file that is only there passes through the folder, one at a time.
Status EncryptArchive(const StoreFolder& folder, const StorageOptions& storage,
                      const std::optional<Uuid>& server_uuid) {
  TRY_ASSIGN(const auto upkeep,
             ArchiveUpkeep::Start(folder, server_uuid, Archiver::Renewal::kNothing));
  TRY_ASSIGN(const RecoveredStore store, RecoverStore(folder));
  TRY_ASSIGN(const ArchivedStore archive, OpenArchivedStore(folder, storage));
  for (const auto& file : *archive.view.older) {
    TRY_ASSIGN(const bool is_plain, HasPlainFrames(archive.folder, *file));
    if (!is_plain) continue;
    const std::optional<std::size_t> index = store.view.IndexOf(file->id());
    if (!index)
      return Status::NotFound(
          file->name() +
          " is in the archive unencrypted, and this data folder has purged it. Start a relay "
          "once on an empty data folder with this archive, and run rekey on that folder");
    const Segment& own = *store.view[*index];
    if (own.is_archived) TRY(EncryptFile(folder, store.view, own));
    TRY(upkeep->Replace(own.id(), own.is_archived));
    PrintLine("encrypted " + file->name() + " in the archive");
  }
  return Status::Ok();
}

std::optional<Uuid> ConfiguredUuid(const Config& config, const StoreFolder& folder) {
  for (const SourceConfig& source : config.sources) {
    if (folder.path().ends_with("/" + source.relay.name)) return source.relay.server_uuid;
  }
  return std::nullopt;
}

}  // namespace

Status RunRekey(const StoreArguments& store) {
  TRY_ASSIGN(const StorePlace place, StorePlace::Of(store));
  const Config& config = place.config;
  const StorageOptions storage = config.storage();
  if (!storage.keys)
    return Status::Invalid("rekey needs --key-file, or a key_file in the configuration");
  PosixFileSystem fs;
  TRY_ASSIGN(const auto folders, FindSourceFolders(fs, config.data_dir, place.name));
  TRY_ASSIGN(const auto lock, fs.LockFolder(config.data_dir));
  for (const StoreFolder& bare : folders) {
    TRY_ASSIGN(const StoreFolder folder, Rewrap(bare, storage));
    TRY_ASSIGN(const RecoveredStore recovered, RecoverStore(folder));
    TRY(EncryptFolder(folder, recovered.view));
    const bool has_archive = folder.archive() != nullptr && !recovered.view.empty();
    if (has_archive) TRY(EncryptArchive(folder, storage, ConfiguredUuid(config, folder)));
    PrintLine(fmt::format("all of {}{} is encrypted, and needs only the last key of {}",
                          folder.path(), has_archive ? " and its archive" : "",
                          storage.keys->path));
  }
  return Status::Ok();
}

}  // namespace binrelay
