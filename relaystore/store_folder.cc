#include "relaystore/store_folder.h"

#include <fmt/core.h>

#include "base/text.h"
#include "relaystore/archive/archive.h"
#include "relaystore/read/large_frames.h"

namespace binrelay {

StoreFolder::StoreFolder(FileSystem& fs, std::string path)
    : fs_(&fs), path_(std::move(path)), large_frames_(std::make_shared<LargeFrames>()) {}

StoreFolder StoreFolder::With(Cipher cipher) const {
  StoreFolder folder = *this;
  folder.cipher_ = std::move(cipher);
  return folder;
}

StoreFolder StoreFolder::With(std::shared_ptr<Archive> archive) const {
  StoreFolder folder = *this;
  folder.archive_ = std::move(archive);
  return folder;
}

StoreFolder StoreFolder::At(std::string path) const {
  StoreFolder folder = With(nullptr);
  folder.path_ = std::move(path);
  folder.large_frames_ = std::make_shared<LargeFrames>();
  return folder;
}

StoreFolder StoreFolder::InArchive() const {
  StoreFolder folder = At(archive_->url());
  folder.fs_ = archive_.get();
  folder.owned_fs_ = archive_;
  return folder;
}

std::string StoreFolder::SegmentPath(SegmentId id) const {
  return fmt::format("{}/{:010}.seg", SegmentsPath(), id.value);
}

std::string StoreFolder::IndexPath(SegmentId id) const {
  return fmt::format("{}/{:010}.idx", SegmentsPath(), id.value);
}

std::string StoreFolder::TombstonePath(SegmentId id) const {
  return fmt::format("{}/{:010}.purged", SegmentsPath(), id.value);
}

std::string StoreFolder::StubPath(SegmentId id) const {
  return fmt::format("{}/{:010}.archived", SegmentsPath(), id.value);
}

Result<std::vector<SegmentId>> StoreFolder::ListSegments() const {
  TRY_ASSIGN(const Listing listing, List());
  return std::vector(listing.segments.upper_bound(listing.purged()), listing.segments.end());
}

bool StoreFolder::IsPurged(SegmentId id) const {
  const Result<Listing> listing = List();
  return listing.ok() && id <= listing->purged();
}

Result<StoreFolder::Listing> StoreFolder::List() const {
  TRY_ASSIGN(const auto names, fs_->List(SegmentsPath()));
  Listing listing;
  std::set<SegmentId> indexed;
  for (const std::string_view name : names) {
    const std::string_view stem = name.substr(0, name.find('.'));
    const std::string_view ending = name.substr(stem.size());
    const std::optional<std::uint64_t> number = ParseUnsigned(stem);
    if (!number) continue;
    const SegmentId id{*number};
    if (ending == ".seg" || ending == ".idx" || ending == ".archived") listing.segments.insert(id);
    if (ending == ".seg") listing.with_frames.insert(id);
    if (ending == ".idx") indexed.insert(id);
    if (ending == ".archived") listing.archived.insert(id);
    if (ending == ".purged") listing.tombstones.insert(id);
  }
  for (const SegmentId id : indexed) listing.archived.erase(id);
  return listing;
}

}  // namespace binrelay
