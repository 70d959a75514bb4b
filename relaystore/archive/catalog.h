#pragma once

// What an archive holds. Its root is the manifest, the one object that is ever replaced. That names
// the open file's objects, and the pages that list the closed files.

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bucket/bucket.h"
#include "relaystore/keys/keyring.h"
#include "relaystore/view.h"

namespace binrelay {

inline constexpr const char* kManifestKey = "manifest";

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
    ArchivedObject object;  // Without a key until it is uploaded.
    std::map<SegmentId, ArchivedFile> files;
  };

  std::optional<std::string> version;  // The manifest's. Nothing if there is none.
  std::uint64_t serial = 0;            // Makes each manifest differ from all before it.
  ArchiveLease lease;

  std::map<std::uint64_t, std::shared_ptr<const Page>> pages;  // By number.
  std::optional<ArchivedFile> open;                            // Nothing while there is no file.
  SegmentId expired_before;
  StoreView::Segments purged_ends;  // For these two, see StoreView.
  GtidSet unlogged;
  Keyring keyring;
  std::string profile;  // The file of that name, as it is stored.

  // Reads only the pages that `known` lacks. An archive without a manifest gives an empty catalog.
  static Result<Catalog> Load(Bucket& bucket, const Catalog& known);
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
