#include "relaystore/storage.h"

#include <fmt/format.h>

#include <algorithm>
#include "base/record_codec.h"
#include "bucket/s3_bucket.h"
#include "relaystore/archive/archive.h"
#include "relaystore/archive/folder_bucket.h"
#include "relaystore/archive/kinship.h"
#include "relaystore/archive/take_up.h"
#include "relaystore/format/record.h"
#include "relaystore/recovery.h"
#include "relaystore/retention/sweep.h"

namespace binrelay {
namespace {

struct LocationLayout {
  static auto Of(Is<BucketLocation> auto& location) {
    return std::tie(location.url, location.endpoint, location.address_style, location.uses_roles);
  }
};

std::string LocationPath(const StoreFolder& folder) { return folder.PathOf("archive"); }

// Without a URL if there is none.
Result<BucketLocation> LoadLocation(const StoreFolder& folder) {
  const Result<std::string> payload =
      LoadRecord(folder.fs(), LocationPath(folder), RecordKind::kArchiveLocation);
  if (payload.status().code() == Status::Code::kNotFound) return BucketLocation();
  TRY(payload.status());
  ByteReader in(*payload);
  BucketLocation location;
  RecordCodec<LocationLayout>::Get(in, location);
  if (!in.finished()) return Status::Corrupt("the file is malformed").In(LocationPath(folder));
  return location;
}

Status SaveLocation(const StoreFolder& folder, const BucketLocation& location) {
  std::string payload;
  ByteWriter out(payload);
  RecordCodec<LocationLayout>::Put(location, out);
  return SaveRecord(folder.fs(), LocationPath(folder), RecordKind::kArchiveLocation, payload);
}

BucketLocation LocationOfSource(BucketLocation location, std::string_view name) {
  location.url += "/" + std::string(name);
  return location;
}

BucketLocation ConfiguredLocation(const StoreFolder& folder, const StorageOptions& options) {
  return LocationOfSource(options.archive,
                          std::string_view(folder.path()).substr(folder.path().rfind('/') + 1));
}

Result<std::unique_ptr<Bucket>> OpenBucket(const BucketLocation& location) {
  constexpr std::string_view kFolderScheme = "file://";
  if (!location.url.starts_with(kFolderScheme)) return OpenS3Bucket(location);
  return OpenFolderBucket(location.url.substr(kFolderScheme.size()));
}

Result<std::shared_ptr<Archive>> OpenArchive(const BucketLocation& location) {
  if (location.url.empty()) return nullptr;
  TRY_ASSIGN(std::unique_ptr<Bucket> bucket, OpenBucket(location));
  return std::make_shared<Archive>(std::move(bucket), location.url);
}

Result<Cipher> UnlockAt(const std::string& place, const Keyring& keyring,
                        const StorageOptions& options) {
  Result<Cipher> cipher = keyring.Unlock(options.keys);
  TRY(cipher.status().In(place));
  return cipher;
}

// A keyring that is lost must not be hidden by a new one.
Status CheckCanDoWithoutKeyring(const StoreFolder& folder) {
  const Status read = RecoverStore(folder).status();
  if (!read.Is(kMissingKey)) return Status::Ok();
  return Status(kMissingKey, folder.path() +
                                 " is encrypted, and its keyring is gone; restore that "
                                 "file, or start on an empty folder with the archive");
}

// They are small and name tables, so they need not wait for `rekey`.
Status EncryptSideFiles(const StoreFolder& folder) {
  for (const auto& [name, kind] :
       {std::pair("profile", RecordKind::kProfile), std::pair("schemas", RecordKind::kSchemas),
        std::pair("activity", RecordKind::kActivity)}) {
    const Result<std::string> plain = LoadRecord(folder.fs(), folder.PathOf(name), kind);
    if (plain.ok())
      TRY(SaveRecord(folder.fs(), folder.PathOf(name), kind, *plain, folder.cipher()));
  }
  return Status::Ok();
}

Status TakeUpIfUnused(const StoreFolder& folder, const StorageOptions& options, const Log& log) {
  TRY_ASSIGN(const bool is_unused, IsUnused(folder));
  if (!is_unused) return Status::Ok();
  const Result<std::shared_ptr<const Catalog>> catalog = folder.archive()->Snapshot();
  TRY(catalog.status().In(
      "a first start must look for history in the archive, and the archive cannot be read"));
  if (!(*catalog)->open) return Status::Ok();
  TRY_ASSIGN(const Cipher cipher, UnlockAt(folder.archive()->url(), (*catalog)->keyring, options));
  const Result<FilePos> end = TakeUpArchive(folder.With(cipher), **catalog);
  TRY(end.status().In("cannot continue the history in the archive"));
  const StoreView view = (*catalog)->View();
  if (*end < view.live->end) {
    log.Warning(fmt::format(
        "the archive's copy of {} is damaged after position {}; the rest must come from the source",
        view.live->name(), end->value));
  }
  log.Info(fmt::format("continuing the archive's history, from {} to {}", view[0]->name(),
                       Position{view.live->name(), *end}.ToString()));
  return Status::Ok();
}

Result<bool> HasStubs(const StoreFolder& folder) {
  TRY_ASSIGN(const StoreFolder::Listing listing, folder.List());
  return listing.archived.upper_bound(listing.purged()) != listing.archived.end();
}

// Another URL must lead to the same files.
Status MoveToArchive(const StoreFolder& folder, const BucketLocation& location) {
  const Result<BucketLocation> saved = LoadLocation(folder);
  if (saved.ok() && *saved == location) return Status::Ok();
  TRY_ASSIGN(const bool has_stubs, HasStubs(folder));
  if (has_stubs && !(saved.ok() && saved->url == location.url)) {
    TRY_ASSIGN(const RecoveredStore store, RecoverStore(folder));
    const Result<Catalog> catalog = Catalog::Load(folder.archive()->bucket(), {});
    TRY((catalog.ok() ? CheckHasArchivedFiles(store.view, *catalog) : catalog.status())
            .In(location.url));
  }
  return SaveLocation(folder, location);
}

// Retention would otherwise purge what the archive has yet to get.
Status LeaveArchive(const StoreFolder& folder) {
  if (folder.archive() != nullptr) {
    return Status::Invalid(
        fmt::format("{} has been using the archive {}, which is not configured now. Configure that "
                    "archive again. To go on without it, remove the file {}",
                    folder.path(), folder.archive()->url(), LocationPath(folder)));
  }
  TRY_ASSIGN(const bool has_stubs, HasStubs(folder));
  if (!has_stubs) return Status::Ok();
  TRY_ASSIGN(RecoveredStore store, RecoverStore(folder));
  StoreView& view = store.view;
  if (view.empty()) return Status::Ok();
  const auto is_archived = [](const auto& file) { return file->is_archived; };
  const auto first = std::find_if(view.older->rbegin(), view.older->rend(), is_archived).base();
  const SegmentId first_kept = (first == view.older->end() ? view.live : *first)->id();
  view.purged_ends = std::make_shared<const StoreView::Segments>(view.PurgedEndsBefore(first_kept));
  view.older = std::make_shared<const StoreView::Segments>(first, view.older->end());
  return SweepPurged(folder, view);
}

Result<ArchivedStore> ReadArchive(const std::shared_ptr<Archive>& archive,
                                  const StorageOptions& options) {
  TRY_ASSIGN(const auto catalog, archive->Snapshot());
  TRY_ASSIGN(Cipher cipher, UnlockAt(archive->url(), catalog->keyring, options));
  return ArchivedStore{StoreFolder(*archive, "").With(archive).InArchive().With(std::move(cipher)),
                       catalog->View(), archive};
}

}  // namespace

Result<StoreFolder> OpenStoreFolder(const StoreFolder& folder, const StorageOptions& options) {
  TRY_ASSIGN(const Keyring keyring, Keyring::Load(folder));
  TRY_ASSIGN(Cipher cipher, UnlockAt(folder.path(), keyring, options));
  if (keyring.empty() && options.keys) TRY(CheckCanDoWithoutKeyring(folder));
  TRY_ASSIGN(const BucketLocation location, options.archive.url.empty()
                                                ? LoadLocation(folder)
                                                : ConfiguredLocation(folder, options));
  TRY_ASSIGN(std::shared_ptr<Archive> archive, OpenArchive(location));
  return folder.With(std::move(cipher)).With(std::move(archive));
}

Result<StoreFolder> PrepareStoreFolder(const StoreFolder& folder, const StorageOptions& options) {
  TRY_ASSIGN(const StoreFolder opened, OpenStoreFolder(folder, options));
  if (!options.keys) return opened;
  TRY_ASSIGN(Keyring keyring, Keyring::Load(folder));
  TRY(keyring.Rotate(*options.keys));
  TRY(folder.fs().MakeFolder(folder.path()));
  if (!keyring.IsSavedIn(folder)) TRY(keyring.Save(folder));
  TRY_ASSIGN(Cipher cipher, keyring.Unlock(options.keys));
  TRY(EncryptSideFiles(opened.With(cipher)));
  return opened.With(std::move(cipher));
}

Result<StoreFolder> StartStoreFolder(const StoreFolder& folder, const StorageOptions& options,
                                     const Log& log) {
  TRY(folder.fs().MakeFolder(folder.SegmentsPath()));
  TRY_ASSIGN(const StoreFolder opened, OpenStoreFolder(folder, options));
  if (options.archive.url.empty()) {
    TRY(LeaveArchive(opened));
  } else {
    TRY(TakeUpIfUnused(opened, options, log));
    TRY_ASSIGN(const StoreFolder filled, OpenStoreFolder(folder, options));
    TRY(MoveToArchive(filled, ConfiguredLocation(folder, options)));
  }
  return PrepareStoreFolder(folder, options);
}

Result<std::vector<std::string>> ListArchivedSources(const StorageOptions& options) {
  TRY_ASSIGN(const std::unique_ptr<Bucket> bucket, OpenBucket(options.archive));
  const Result<std::vector<std::string>> names = bucket->List("");
  TRY(names.status().In(options.archive.url));
  if (std::ranges::count(*names, kManifestKey) > 0) {
    return Status::Invalid(
        options.archive.url +
        " is one source's folder within an archive; give the URL without its last part");
  }
  std::vector<std::string> sources;
  for (const std::string& name : *names) {
    if (!name.ends_with('/') || name == "lost+found/") continue;
    TRY_ASSIGN(const std::vector<std::string> inside, bucket->List(name));
    const bool is_archive =
        std::ranges::count(inside, kManifestKey) + std::ranges::count(inside, kObjectsFolder) > 0;
    if (is_archive) sources.push_back(name.substr(0, name.size() - 1));
  }
  std::ranges::sort(sources);
  return sources;
}

Result<ArchivedStore> OpenArchivedStore(const std::string& source, const StorageOptions& options) {
  TRY_ASSIGN(const auto archive, OpenArchive(LocationOfSource(options.archive, source)));
  return ReadArchive(archive, options);
}

Result<ArchivedStore> OpenArchivedStore(const StoreFolder& folder, const StorageOptions& options) {
  return ReadArchive(folder.archive(), options);
}

}  // namespace binrelay
