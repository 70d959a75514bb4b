#pragma once

// How a reader in another process keeps a relay from purging what it needs. It takes a shared lock
// on the segments' folder, for the range of numbers that it holds. That needs no right to write,
// and ends with the process.

#include <memory>
#include <optional>

#include "relaystore/store_folder.h"

namespace binrelay {

// Without effect where the folder cannot be locked, as in an archive.
class FolderHold {
 public:
  // Holds nothing yet.
  explicit FolderHold(const StoreFolder& folder);
  FolderHold(const FolderHold&) = delete;
  FolderHold& operator=(const FolderHold&) = delete;
  ~FolderHold();

  // Keeps this file and all later ones. Hold all before taking a view, and then move on.
  void MoveTo(SegmentId first) const;
  // The oldest file that any other holds.
  std::optional<SegmentId> OldestOfOthers() const;

 private:
  int fd_;
};

}  // namespace binrelay
