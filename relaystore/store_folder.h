#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "relaystore/file_system.h"
#include "relaystore/format/place.h"

namespace binrelay {

// One source's folder, and the names of the files in it. The file system must outlive all copies.
class StoreFolder {
 public:
  StoreFolder(FileSystem& fs, std::string path) : fs_(&fs), path_(std::move(path)) {}

  FileSystem& fs() const { return *fs_; }
  const std::string& path() const { return path_; }

  std::string PathOf(std::string_view name) const { return path_ + "/" + std::string(name); }
  std::string JournalPath() const { return PathOf("journal"); }
  std::string SegmentsPath() const { return PathOf("segments"); }
  std::string SegmentPath(SegmentId id) const;
  std::string IndexPath(SegmentId id) const;
  // A segment's index takes this name to say that it, and every segment before it, is purged.
  std::string TombstonePath(SegmentId id) const;

  // In order, every segment that has either of its two files and is not purged.
  Result<std::vector<SegmentId>> ListSegments() const;
  // Whether a segment's files are gone on purpose.
  bool IsPurged(SegmentId id) const;

  // What is there, purged or not.
  struct Listing {
    std::set<SegmentId> segments;
    std::set<SegmentId> tombstones;

    // The last segment that is purged, or 0.
    SegmentId purged() const { return tombstones.empty() ? SegmentId() : *tombstones.rbegin(); }
  };
  Result<Listing> List() const;

 private:
  FileSystem* fs_;
  std::string path_;
};

}  // namespace binrelay
