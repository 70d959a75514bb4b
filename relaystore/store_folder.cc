#include "relaystore/store_folder.h"

#include <fmt/core.h>

#include <set>

#include "base/text.h"

namespace binrelay {

std::string StoreFolder::SegmentPath(SegmentId id) const {
  return fmt::format("{}/{:010}.seg", SegmentsPath(), id.value);
}

std::string StoreFolder::IndexPath(SegmentId id) const {
  return fmt::format("{}/{:010}.idx", SegmentsPath(), id.value);
}

Result<std::vector<SegmentId>> StoreFolder::ListSegments() const {
  TRY_ASSIGN(const auto names, fs_->List(SegmentsPath()));
  std::set<SegmentId> ids;
  for (const std::string_view name : names) {
    if (!name.ends_with(".seg") && !name.ends_with(".idx")) continue;
    if (const auto id = ParseUnsigned(name.substr(0, name.size() - 4))) ids.insert(SegmentId{*id});
  }
  return std::vector<SegmentId>(ids.begin(), ids.end());
}

}  // namespace binrelay
