#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "relaystore/file_system.h"
#include "relaystore/format/place.h"
#include "relaystore/keys/cipher.h"

namespace binrelay {

class Archive;
class LargeFrames;

// One source's folder: the names of the files in it, their keys, and the archive that has more of
// them. The file system must outlive all copies. relaystore/storage.h opens one with all that.
class StoreFolder {
 public:
  StoreFolder(FileSystem& fs, std::string path);

  FileSystem& fs() const { return *fs_; }
  const std::string& path() const { return path_; }

  const Cipher& cipher() const { return cipher_; }
  const std::shared_ptr<Archive>& archive() const { return archive_; }  // Null without one.
  // Shared with the copies that With() makes.
  LargeFrames& large_frames() const { return *large_frames_; }

  StoreFolder With(Cipher cipher) const;
  StoreFolder With(std::shared_ptr<Archive> archive) const;
  // These two have the same keys, and no archive of their own. The second shows the archive's
  // files.
  StoreFolder At(std::string path) const;
  StoreFolder InArchive() const;

  std::string PathOf(std::string_view name) const { return path_ + "/" + std::string(name); }
  std::string JournalPath() const { return PathOf("journal"); }
  std::string ProfilePath() const { return PathOf("profile"); }
  std::string SchemasPath() const { return PathOf("schemas"); }
  std::string SegmentsPath() const { return PathOf("segments"); }
  std::string SegmentPath(SegmentId id) const;
  std::string IndexPath(SegmentId id) const;
  // A segment's index takes this name to say that it, and every segment before it, is purged.
  std::string TombstonePath(SegmentId id) const;
  // And this one to say that only the archive has the segment.
  std::string StubPath(SegmentId id) const;

  // In order, every segment that has any of its files and is not purged.
  Result<std::vector<SegmentId>> ListSegments() const;
  // Whether a segment's files are gone on purpose.
  bool IsPurged(SegmentId id) const;

  // What is there, purged or not.
  struct Listing {
    std::set<SegmentId> segments;
    std::set<SegmentId> tombstones;
    std::set<SegmentId> with_frames;  // Those of `segments` whose own file is there.
    std::set<SegmentId> archived;     // Those of `segments` with a stub and no index.

    // The last segment that is purged, or 0.
    SegmentId purged() const { return tombstones.empty() ? SegmentId() : *tombstones.rbegin(); }
  };
  Result<Listing> List() const;

 private:
  FileSystem* fs_;
  std::string path_;
  Cipher cipher_;
  std::shared_ptr<Archive> archive_;
  std::shared_ptr<FileSystem> owned_fs_;
  std::shared_ptr<LargeFrames> large_frames_;
};

}  // namespace binrelay
