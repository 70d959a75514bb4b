#pragma once

#include <optional>

#include "base/time.h"
#include "relaystore/format/place.h"

namespace binrelay {

struct ArchivePolicy {
  Duration max_delay = std::chrono::minutes(1);
  std::optional<Duration> max_age;

  friend bool operator==(const ArchivePolicy&, const ArchivePolicy&) = default;
};

// Which of a store's files may leave its folder.
struct ArchiveCover {
  SegmentId first;  // Those before it have passed the archive's max_age, and may be purged.
  SegmentId end;    // The archive has the whole of all from `first` to before this.
};

}  // namespace binrelay
