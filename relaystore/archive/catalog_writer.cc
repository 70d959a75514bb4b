#include "relaystore/archive/catalog_writer.h"

#include <fmt/format.h>

#include "relaystore/archive/reasons.h"

namespace binrelay {

Status CatalogWriter::Reload() {
  TRY_ASSIGN(Catalog loaded, Catalog::Load(bucket_, catalog_));
  if (!loaded.version) TRY(CheckHasNotVanished(loaded));
  if (loaded.version != catalog_.version) seen_since_ = now_();
  catalog_ = std::move(loaded);
  return Status::Ok();
}

// Without a manifest, the bucket may have been emptied or the disk unmounted. A spare that was
// uploaded after that names objects that are gone.
Status CatalogWriter::CheckHasNotVanished(const Catalog& loaded) const {
  std::set<std::string> missing = loaded.Keys();
  TRY_ASSIGN(const std::vector<std::string> names, bucket_.List(kObjectsFolder));
  for (const std::string& name : names) missing.erase(kObjectsFolder + name);
  if (missing.empty() && (loaded.open || !catalog_.open)) return Status::Ok();
  return Status(kArchiveIncomplete,
                "the archive's manifest and files have vanished; put them back, or restart the "
                "relay with an empty prefix as its archive");
}

// A relay need not wait for its own last process, which has lost the data folder's lock. If it
// meets its own name later, that is a copy of its folder.
Status CatalogWriter::CheckLeaseIsFree() const {
  const ArchiveLease& holder = catalog_.lease;
  const bool is_own =
      holder.process == lease_.process || (holder.relay == lease_.relay && !has_written_);
  if (is_own || !catalog_.version || now_() - seen_since_ >= holder.length) return Status::Ok();
  return Status(kArchiveInUse,
                fmt::format("another relay writes to the archive ({}). This relay takes over if "
                            "the other writes nothing for {:g} seconds",
                            holder.address, Seconds(holder.length)));
}

Status CatalogWriter::Acquire() {
  if (catalog_.lease.process != lease_.process || catalog_.lease.term != lease_.term) {
    lease_.term = catalog_.lease.term + 1;
    suspects_.clear();
    knows_leftovers_ = false;
  }
  return WriteManifest(catalog_);
}

Result<ArchivedObject> CatalogWriter::Upload(const std::string& name, std::uint64_t size,
                                             const Bucket::Content& content) {
  ArchivedObject object{ObjectStamp{lease_.term, ++uploads_}.KeyFor(name), size};
  suspects_.insert(object.key);
  const bool knew_leftovers = std::exchange(knows_leftovers_, false);
  TRY(bucket_.Put(object.key, size,
                  [&](std::uint64_t offset, std::size_t count) -> Result<std::string> {
                    TRY(KeepLease());
                    return content(offset, count);
                  }));
  knows_leftovers_ = knew_leftovers;
  return object;
}

Result<ArchivedObject> CatalogWriter::Upload(const std::string& name, Bytes bytes) {
  return Upload(name, bytes.size(), [bytes](std::uint64_t offset, std::size_t count) {
    return std::string(bytes.substr(offset, count));
  });
}

Status CatalogWriter::Commit(Catalog next) {
  for (auto& [number, page] : next.pages) {
    if (!page->keys.empty()) continue;
    Catalog::Page uploaded = *page;
    const std::string bytes = Catalog::EncodePage(uploaded);
    while (uploaded.keys.size() < 2) {
      TRY_ASSIGN(const ArchivedObject copy, Upload(fmt::format("page-{:06}", number), bytes));
      uploaded.keys.push_back(copy.key);
    }
    page = std::make_shared<const Catalog::Page>(std::move(uploaded));
  }
  next.lease = lease_;
  TRY_ASSIGN(const ArchivedObject spare, Upload(kManifestKey, next.EncodeManifest()));
  next.spare_key = spare.key;
  next.damage = Status::Ok();
  Catalog replaced = catalog_;
  std::erase_if(replaced.pages, [&next](const auto& entry) {
    const auto same = next.pages.find(entry.first);
    return same != next.pages.end() && same->second == entry.second;
  });
  suspects_.merge(replaced.Keys());
  return WriteManifest(std::move(next));
}

Status CatalogWriter::CollectGarbage() {
  if (!knows_leftovers_) TRY(FindLeftovers());
  if (suspects_.empty()) return Status::Ok();
  const std::set<std::string> named = catalog_.Keys();
  for (; !suspects_.empty(); suspects_.erase(suspects_.begin())) {
    if (named.contains(*suspects_.begin())) continue;
    TRY(KeepLease());
    TRY(bucket_.Remove(*suspects_.begin()));
  }
  return Status::Ok();
}

// Of earlier processes, which may have died at any moment, and of uploads that have failed.
Status CatalogWriter::FindLeftovers() {
  const auto is_ours = [this](const std::string& key) {
    const std::optional<ObjectStamp> stamp = ObjectStamp::Of(key);
    return stamp && stamp->term <= lease_.term;
  };
  TRY_ASSIGN(const std::vector<std::string> names, bucket_.List(kObjectsFolder));
  for (const std::string& name : names) {
    if (is_ours(name)) suspects_.insert(kObjectsFolder + name);
  }
  TRY(bucket_.AbortUploads(kObjectsFolder, is_ours));
  knows_leftovers_ = true;
  return Status::Ok();
}

Status CatalogWriter::KeepLease() {
  return now_() - seen_since_ < lease_.length / 3 ? Status::Ok() : WriteManifest(catalog_);
}

Status CatalogWriter::Release() {
  const Duration length = std::exchange(lease_.length, Duration(0));
  Status written = WriteManifest(catalog_);
  lease_.length = length;
  is_writer_ = false;
  return written;
}

Status CatalogWriter::WriteManifest(Catalog next) {
  next.lease = lease_;
  next.serial = catalog_.serial + 1;
  is_writer_ = false;
  TRY_ASSIGN(next.version, bucket_.Replace(kManifestKey, next.EncodeManifest(), catalog_.version));
  catalog_ = std::move(next);
  seen_since_ = now_();
  is_writer_ = has_written_ = true;
  return Status::Ok();
}

}  // namespace binrelay
