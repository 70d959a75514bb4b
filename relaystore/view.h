#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "relaystore/format/segment.h"

namespace binrelay {

// How far a history has got. One value, which never points inside a transaction.
struct Coordinates {
  std::uint32_t epoch = 0;
  Position position;
  GtidSet gtids;
};

// Segments that no gap divides, by their indexes in a view.
struct Lineage {
  std::size_t first = 0;
  std::size_t last = 0;  // Inclusive.
};

// The store at one moment. Immutable, so any thread may hold one for as long as it likes.
struct StoreView {
  using Segments = std::vector<std::shared_ptr<const Segment>>;

  std::shared_ptr<const Segments> older = std::make_shared<const Segments>();
  std::shared_ptr<const Segment> live;  // Null while the store is empty.
  // The last file of each epoch that has been purged whole, oldest first. These cannot be read, but
  // they say what an old consumer's position or GTIDs may mean.
  std::shared_ptr<const Segments> purged_ends = std::make_shared<const Segments>();
  // GTIDs that the source counts as executed but that are in no file, as after SET gtid_purged.
  GtidSet unlogged;
  std::shared_ptr<const Coordinates> durable;  // Null until something is.
  Place durable_end;                           // The same point.

  bool empty() const { return live == nullptr; }
  std::size_t size() const { return older->size() + (empty() ? 0 : 1); }
  const std::shared_ptr<const Segment>& operator[](std::size_t index) const {
    return index < older->size() ? (*older)[index] : live;
  }

  std::optional<std::size_t> IndexOf(SegmentId id) const;
  // The segments with this name, oldest first: one for each epoch that has such a file.
  Segments Named(std::string_view name) const;
  Segments InEpoch(std::uint32_t number) const;

  // The size of all files as the source has them, and here: sealed, or else as in the journal.
  std::uint64_t BinlogBytes() const;
  std::uint64_t DiskBytes() const;

  // The rest need a store that is not empty.
  Coordinates End() const;
  Place EndPlace() const { return {live->id(), live->end}; }
  Lineage LineageAround(std::size_t index) const;
  Lineage NewestLineage() const { return LineageAround(size() - 1); }
  // The GTIDs that belong to a lineage's history but cannot be served from it.
  GtidSet Purged(Lineage lineage) const;
  // The index of the oldest file whose bytes are in the folder.
  std::size_t FirstLocal() const;
  // What `purged_ends` becomes once the closed files before `first_kept` are purged.
  Segments PurgedEndsBefore(SegmentId first_kept) const;
  // Those of `purged_ends` that a gap divides from what is stored.
  Segments PurgedBeforeGap() const;
};

// Whether an operator accepted a break in history just before `segment`.
bool IsAfterGap(const Segment& previous, const Segment& segment);

}  // namespace binrelay
