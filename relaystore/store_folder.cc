#include "relaystore/store_folder.h"

#include <fmt/core.h>

#include "base/text.h"

namespace binrelay {

std::string StoreFolder::SegmentPath(SegmentId id) const {
  return fmt::format("{}/{:010}.seg", SegmentsPath(), id.value);
}

std::string StoreFolder::IndexPath(SegmentId id) const {
  return fmt::format("{}/{:010}.idx", SegmentsPath(), id.value);
}

std::string StoreFolder::TombstonePath(SegmentId id) const {
  return fmt::format("{}/{:010}.purged", SegmentsPath(), id.value);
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
  for (const std::string_view name : names) {
    const std::string_view stem = name.substr(0, name.find('.'));
    const std::string_view ending = name.substr(stem.size());
    const std::optional<std::uint64_t> id = ParseUnsigned(stem);
    if (id && (ending == ".seg" || ending == ".idx")) listing.segments.insert(SegmentId{*id});
    if (id && ending == ".purged") listing.tombstones.insert(SegmentId{*id});
  }
  return listing;
}

}  // namespace binrelay
