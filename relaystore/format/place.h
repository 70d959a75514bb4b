#pragma once

#include <compare>
#include <cstdint>

#include "protocol/binlog/position.h"

namespace binrelay {

// The store's number for a binlog file. It counts from 1, through all epochs.
struct SegmentId {
  std::uint64_t value = 0;

  SegmentId next() const { return {value + 1}; }
  friend constexpr auto operator<=>(SegmentId, SegmentId) = default;
};

// A point in the store. Unlike a Position, it can never mean two places.
struct Place {
  SegmentId segment;
  FilePos offset;

  friend constexpr auto operator<=>(Place, Place) = default;
};

}  // namespace binrelay
