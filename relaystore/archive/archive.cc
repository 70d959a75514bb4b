#include "relaystore/archive/archive.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace binrelay {
namespace {

Status ReadOnly() {
  return Status::Io("the archive is read-only here; only the relay writes to it");
}

}  // namespace

// A file whose first bytes come from a function, and the rest from memory.
class Archive::ArchiveFile final : public File {
 public:
  using Source = std::function<Result<std::string>(StoredOffset at, std::size_t count)>;

  explicit ArchiveFile(std::string contents) : rest_(std::move(contents)) {}
  ArchiveFile(Source source, StoredOffset source_end, std::string rest)
      : source_(std::move(source)), source_end_(source_end), rest_(std::move(rest)) {}

  Result<StoredOffset> End() override { return source_end_ + rest_.size(); }

  Result<std::string> Read(StoredOffset at, std::size_t count) override {
    std::string bytes;
    if (at < source_end_ && count > 0) {
      TRY_ASSIGN(bytes, source_(at, std::min(count, source_end_ - at)));
      at += bytes.size();
    }
    if (at < source_end_ || at - source_end_ >= rest_.size()) return bytes;
    return bytes + rest_.substr(at - source_end_, count - bytes.size());
  }

  Status Write(StoredOffset, Bytes) override { return ReadOnly(); }
  Status Truncate(StoredOffset) override { return ReadOnly(); }
  Status Sync() override { return ReadOnly(); }

 private:
  Source source_;
  StoredOffset source_end_;
  std::string rest_;
};

// Or a command that has done its work would wait for what is being fetched ahead.
Archive::~Archive() {
  if (bucket_.use_count() == 1) bucket_->Cancel();
}

Result<std::shared_ptr<const Catalog>> Archive::Snapshot() {
  for (std::optional<std::string> tried;;) {
    TRY_ASSIGN(const auto catalog, CatalogAfter(catalog_.Get()));
    if (!catalog->open) return catalog;
    Result<OpenFile> open = FetchOpenFile(*catalog->open);
    if (open.ok()) {
      open_.Set(std::make_shared<const OpenFile>(*std::move(open)));
      return catalog;
    }
    if (open.status().code() != Status::Code::kNotFound) return open.status().In(url_);
    // It is lost, unless the writer has just replaced it. The closed files can be read all the
    // same.
    if (std::exchange(tried, catalog->version) == catalog->version) return catalog;
  }
}

void Archive::NoteCatalog(const Catalog& catalog) {
  const std::shared_ptr<const Catalog> known = catalog_.Get();
  if (known == nullptr || known->version != catalog.version)
    catalog_.Set(std::make_shared<const Catalog>(catalog));
}

// A writer may replace a copy while it is being read.
Status Archive::VerifyCatalog() {
  for (std::optional<std::string> tried;;) {
    TRY_ASSIGN(const Catalog catalog, Catalog::Load(*bucket_, {}));
    const Status fault = catalog.Verify(*bucket_);
    if (fault.code() != Status::Code::kNotFound ||
        std::exchange(tried, catalog.version) == catalog.version)
      return fault.In(url_);
  }
}

Result<Archive::OpenFile> Archive::FetchOpenFile(const ArchivedFile& file) {
  OpenFile open{file};
  TRY_ASSIGN(Bucket::Object index, bucket_->Get(file.index.key));
  open.index = std::move(index.bytes);
  TRY_ASSIGN(open.last_piece,
             ReadPieces(file, file.copied, file.summary->stored_end - file.copied));
  return open;
}

Result<std::unique_ptr<File>> Archive::Open(const std::string& path, Mode mode) {
  if (mode != Mode::kRead) return ReadOnly();
  const StoreFolder names(*this, url_);
  const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
  const SegmentId id{ParseUnsigned(name.substr(0, name.find('.'))).value_or(0)};
  if (path == names.SegmentPath(id)) return OpenSegment(id);
  if (path == names.IndexPath(id)) return OpenIndex(id);
  if (path != names.PathOf(name) || std::ranges::count(kSideFileNames, name) == 0)
    return Status::NotFound(path + " does not exist");
  TRY_ASSIGN(std::string contents, ReadSideFile(std::string(name)));
  return std::make_unique<ArchiveFile>(std::move(contents));
}

Result<std::string> Archive::ReadSideFile(const std::string& name) {
  for (std::shared_ptr<const Catalog> tried;;) {
    TRY_ASSIGN(const auto catalog, CatalogAfter(tried));
    const auto file = catalog->side_files.find(name);
    if (file == catalog->side_files.end()) return Status::NotFound(url_ + " has no " + name);
    Result<std::string> contents = file->second.Download(*bucket_);
    if (contents.status().code() != Status::Code::kNotFound ||
        (tried != nullptr && tried->version == catalog->version))
      return contents;
    tried = catalog;
  }
}

Result<std::unique_ptr<File>> Archive::OpenIndex(SegmentId id) {
  if (const auto open = Pinned(id)) return std::make_unique<ArchiveFile>(open->index);
  const auto read = [this](const ArchivedFile& file) {
    return ranges_.Read(file.index, 0, file.index.size);
  };
  TRY_ASSIGN(std::string index, ReadLatest(id, false, read));
  return std::make_unique<ArchiveFile>(std::move(index));
}

Result<std::unique_ptr<File>> Archive::OpenSegment(SegmentId id) {
  const std::shared_ptr<const OpenFile> open = Pinned(id);
  const auto source = [this, id, is_open = open != nullptr](StoredOffset at, std::size_t count) {
    return ReadLatest(id, is_open,
                      [&](const ArchivedFile& file) { return ReadPieces(file, at, count); });
  };
  if (open != nullptr)
    return std::make_unique<ArchiveFile>(source, open->file.copied, open->last_piece);
  StoredOffset end;
  TRY(ReadLatest(id, false, [&end](const ArchivedFile& file) {
    end = file.summary->stored_end;
    return std::string();
  }));
  return std::make_unique<ArchiveFile>(source, end, "");
}

std::shared_ptr<const Archive::OpenFile> Archive::Pinned(SegmentId id) const {
  std::shared_ptr<const OpenFile> open = open_.Get();
  return open != nullptr && open->file.summary->id() == id ? open : nullptr;
}

Result<std::shared_ptr<const Catalog>> Archive::CatalogAfter(
    const std::shared_ptr<const Catalog>& stale) {
  if (auto known = catalog_.Get(); known != nullptr && known != stale) return known;
  const std::lock_guard lock(loading_);
  if (auto known = catalog_.Get(); known != nullptr && known != stale) return known;
  Result<Catalog> loaded = Catalog::Load(*bucket_, stale != nullptr ? *stale : Catalog());
  TRY(loaded.status().In(url_));
  catalog_.Set(std::make_shared<const Catalog>(*std::move(loaded)));
  return catalog_.Get();
}

Result<std::string> Archive::ReadLatest(
    SegmentId id, bool may_be_open,
    const std::function<Result<std::string>(const ArchivedFile&)>& read) {
  for (std::shared_ptr<const Catalog> tried;;) {
    TRY_ASSIGN(const auto catalog, CatalogAfter(tried));
    const ArchivedFile* const file = may_be_open ? catalog->Find(id) : catalog->FindClosed(id);
    Result<std::string> bytes =
        file != nullptr
            ? read(*file)
            : Status::NotFound(url_ + " does not have segment " + std::to_string(id.value));
    const bool is_final =
        tried != nullptr && (file == nullptr || tried->version == catalog->version);
    if (bytes.status().code() != Status::Code::kNotFound || is_final) return bytes;
    tried = catalog;
  }
}

Result<std::string> Archive::ReadPieces(const ArchivedFile& file, StoredOffset at,
                                        std::size_t count) {
  std::string bytes;
  std::uint64_t skip = at.value;
  for (const ArchivedObject& piece : file.pieces) {
    if (bytes.size() == count) break;
    if (skip < piece.size) {
      TRY_ASSIGN(const std::string part, ranges_.Read(piece, skip, count - bytes.size()));
      bytes += part;
      if (ranges_.IsNearlyRead(piece)) ExpectAfter(file, piece);
      if (skip + part.size() < piece.size) break;
    }
    skip -= std::min(skip, piece.size);
  }
  return bytes;
}

// What follows `piece` in the history: the file's next piece, or else the next closed file.
void Archive::ExpectAfter(const ArchivedFile& file, const ArchivedObject& piece) {
  if (&piece != &file.pieces.back()) return ranges_.Expect(*std::next(&piece));
  const std::shared_ptr<const Catalog> catalog = catalog_.Get();
  const ArchivedFile* const next = catalog->FindClosed(file.summary->id().next());
  if (next == nullptr || next->pieces.empty()) return;
  ranges_.Expect(next->index);
  ranges_.Expect(next->pieces.front());
}

Result<std::vector<std::string>> Archive::List(const std::string&) {
  return std::vector<std::string>();
}
Status Archive::Rename(const std::string&, const std::string&) { return ReadOnly(); }
Status Archive::Remove(const std::string&) { return ReadOnly(); }
Status Archive::MakeFolder(const std::string&) { return ReadOnly(); }
Status Archive::SyncFolder(const std::string&) { return ReadOnly(); }

}  // namespace binrelay
