#pragma once

// What an archive holds. Its root is the manifest, the one object that is ever replaced. That names
// the open file's objects, and the pages that list the closed files. Since all depends on the
// manifest and the pages, each has a spare copy.

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <array>
#include "bucket/bucket.h"
#include "relaystore/keys/keyring.h"
#include "relaystore/view.h"

namespace binrelay {

inline constexpr const char* kManifestKey = "manifest";

inline constexpr const char* kObjectsFolder = "objects/";

// What ends an object's key, and makes it unique.
struct ObjectStamp {
  std::uint64_t term = 0;
  std::uint64_t number = 0;

  // Nothing for a key that is not ours.
  static std::optional<ObjectStamp> Of(std::string_view key);
  std::string KeyFor(std::string_view name) const;

  friend constexpr auto operator<=>(ObjectStamp, ObjectStamp) = default;
};

struct ArchivedObject {
  std::string key;
  std::uint64_t size = 0;
};

// A segment's two files.
struct ArchivedFile {
  std::shared_ptr<const Segment> summary;
  ArchivedObject index;
  std::vector<ArchivedObject> pieces;  // In order, they are the segment's own file.
  // How much of that is a copy of the writer's file, and a hash of the frames in it. In the open
  // file, one more piece may follow, with the events that the writer has yet to seal.
  StoredOffset copied;
  std::uint64_t fingerprint = 0;
};

// The files of a store's folder that the archive keeps a copy of, beside the segments. The store
// can be read without them.
inline constexpr auto kSideFileNames =
    std::to_array<std::string_view>({"profile", "schemas", "activity"});

struct SideFile {
  ArchivedObject object;
  std::uint64_t checksum = 0;

  Result<std::string> Download(Bucket& bucket) const;
};

// Who may write. Each process that begins to write starts a term.
struct ArchiveLease {
  std::uint64_t term = 0;
  std::uint64_t process = 0;  // Random.
  std::string relay;          // Its server UUID.
  std::string address;        // For messages.
  Duration length{0};         // How long it may leave the manifest unchanged. 0 once it has left.
};

struct Catalog {
  struct Page {
    std::vector<std::string> keys;  // Of its copies. Empty until it is uploaded.
    std::map<SegmentId, ArchivedFile> files;
  };

  std::optional<std::string> version;  // The manifest's. Nothing if there is none.
  std::uint64_t serial = 0;            // Makes each manifest differ from all before it.
  ArchiveLease lease;
  std::string spare_key;  // Of a manifest with the same files.
  Status damage;          // What a spare copy had to make up for.

  std::map<std::uint64_t, std::shared_ptr<const Page>> pages;  // By number.
  std::optional<ArchivedFile> open;                            // Nothing while there is no file.
  SegmentId expired_before;
  StoreView::Segments purged_ends;  // For these two, see StoreView.
  GtidSet unlogged;
  Keyring keyring;
  std::map<std::string, SideFile> side_files;  // By name.

  // Reads only the pages that `known` lacks. An archive without any manifest gives an empty
  // catalog.
  static Result<Catalog> Load(Bucket& bucket, const Catalog& known);
  // Reads all copies and side files, and returns the first fault.
  Status Verify(Bucket& bucket) const;
  // Has the next upload replace all pages and side files.
  void Renew();
  // All pages must have their objects.
  std::string EncodeManifest() const;
  static std::string EncodePage(const Page& page);

  // Each gives null if there is no such file.
  const ArchivedFile* FindClosed(SegmentId id) const;
  const ArchivedFile* Find(SegmentId id) const;
  void AddClosed(ArchivedFile file);
  // Drops the closed files before `first_kept`.
  void Expire(SegmentId first_kept);

  // The archive as a store.
  StoreView View() const;
  // Of all objects that it names.
  std::set<std::string> Keys() const;
};

}  // namespace binrelay
