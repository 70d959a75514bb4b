#pragma once

// The one writer of an archive. Safety rests on conditional writes alone: the lease only keeps two
// relays from taking turns.
//
// An object's name holds the term that made it, and is never used again. A writer deletes only
// right after a commit, and only objects of its own or earlier terms that this commit does not
// name. Every later manifest descends from that commit, so none can name them either.

#include <functional>
#include <set>
#include <string>

#include "relaystore/archive/catalog.h"

namespace binrelay {

// For one thread at a time. Everything blocks.
class CatalogWriter {
 public:
  // The term of `lease` is left for Acquire() to fill in.
  CatalogWriter(Bucket& bucket, ArchiveLease lease, std::function<Instant()> now)
      : bucket_(bucket), lease_(std::move(lease)), now_(std::move(now)) {}

  // As last read or written.
  const Catalog& catalog() const { return catalog_; }
  // False after a commit that failed, since that may have happened all the same.
  bool is_writer() const { return is_writer_; }

  Status Reload();
  // Whether the lease of a catalog that was just loaded can be taken. Fails with kArchiveInUse.
  Status CheckLeaseIsFree() const;
  Status Acquire();

  // The rest need is_writer().
  // `name` says what it holds. It counts only once a commit names it.
  Result<ArchivedObject> Upload(const std::string& name, std::uint64_t size,
                                const Bucket::Content& content);
  Result<ArchivedObject> Upload(const std::string& name, Bytes bytes);
  // Makes `next` the archive's contents, all at once.
  Status Commit(Catalog next);
  // Deletes what commits have replaced. Call it only when nothing uploaded awaits a commit.
  Status CollectGarbage();
  // Renews the lease if that is due.
  Status KeepLease();
  Status Release();

 private:
  Status CheckHasNotVanished(const Catalog& loaded) const;
  Status WriteManifest(Catalog next);
  Status FindLeftovers();

  Bucket& bucket_;
  ArchiveLease lease_;
  std::function<Instant()> now_;

  Catalog catalog_;
  Instant seen_since_;  // When the manifest was first seen as it is.
  bool is_writer_ = false;
  bool has_written_ = false;
  bool knows_leftovers_ = false;
  std::uint64_t uploads_ = 0;
  std::set<std::string> suspects_;  // Objects that the manifest may not name.
};

}  // namespace binrelay
