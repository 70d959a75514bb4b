#pragma once

#include <memory>
#include <mutex>

#include "base/published.h"
#include "relaystore/archive/catalog.h"
#include "relaystore/archive/read_ahead.h"
#include "relaystore/file_system.h"

namespace binrelay {

// One source's archive, as a read-only folder at url() with the segments, indexes and side files of
// a store. So whatever reads a store reads an archive. It sends no request until something is read.
class Archive final : public FileSystem {
 public:
  Archive(std::shared_ptr<Bucket> bucket, std::string url)
      : bucket_(std::move(bucket)), url_(std::move(url)), ranges_(*bucket_) {}
  ~Archive() override;

  Bucket& bucket() const { return *bucket_; }
  const std::string& url() const { return url_; }

  // What it holds now. Its open file then stays readable as it is, while a relay goes on writing.
  // Without this call, only closed files can be read.
  Result<std::shared_ptr<const Catalog>> Snapshot();

  // Takes the catalog that this process's writer has, which saves a reader the requests for it.
  void NoteCatalog(const Catalog& catalog);

  // Reads both copies of the newest manifest and its pages, and returns the first fault.
  Status VerifyCatalog();

  Result<std::unique_ptr<File>> Open(const std::string& path, Mode mode) override;
  // Lists nothing: the catalog says what there is.
  Result<std::vector<std::string>> List(const std::string& folder) override;
  Status Rename(const std::string& from, const std::string& to) override;
  Status Remove(const std::string& path) override;
  Status MakeFolder(const std::string& folder) override;
  Status SyncFolder(const std::string& folder) override;

 private:
  class ArchiveFile;

  // What the writer's next upload replaces.
  struct OpenFile {
    ArchivedFile file;
    std::string index;
    std::string last_piece;  // What follows `file.copied`.
  };

  // With `stale`, a newer one, unless another thread has loaded that meanwhile.
  Result<std::shared_ptr<const Catalog>> CatalogAfter(const std::shared_ptr<const Catalog>& stale);
  Result<OpenFile> FetchOpenFile(const ArchivedFile& file);
  // Calls `read`, and again with a newer catalog if it fails with Code::kNotFound.
  Result<std::string> ReadLatest(
      SegmentId id, bool may_be_open,
      const std::function<Result<std::string>(const ArchivedFile&)>& read);
  Result<std::string> ReadPieces(const ArchivedFile& file, StoredOffset at, std::size_t count);
  void ExpectAfter(const ArchivedFile& file, const ArchivedObject& piece);
  Result<std::string> ReadSideFile(const std::string& name);
  Result<std::unique_ptr<File>> OpenIndex(SegmentId id);
  Result<std::unique_ptr<File>> OpenSegment(SegmentId id);
  std::shared_ptr<const OpenFile> Pinned(SegmentId id) const;

  const std::shared_ptr<Bucket> bucket_;
  const std::string url_;
  ReadAhead ranges_;
  std::mutex loading_;
  Published<Catalog> catalog_;
  Published<OpenFile> open_;
};

}  // namespace binrelay
