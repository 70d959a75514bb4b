#include "relaystore/archive/folder_bucket.h"

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "base/crypto.h"
#include "base/text.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {
namespace {

constexpr std::string_view kUploadEnding = ".part";

Status AsBucketError(const Status& error) {
  return error.ok() ? error : Status(kArchiveUnreachable, error.ToString());
}

template <class T>
Result<T> AsObjectOutcome(Result<T> outcome) {
  if (outcome.ok() || outcome.status().code() == Status::Code::kNotFound) return outcome;
  return AsBucketError(outcome.status());
}

class FolderBucket final : public Bucket {
 public:
  explicit FolderBucket(std::string folder) : folder_(std::move(folder)) {}

  Result<Object> Get(const std::string& key) override {
    TRY_ASSIGN(std::string bytes, AsObjectOutcome(ReadFile(fs_, PathOf(key))));
    std::string version = VersionOf(bytes);
    return Object{std::move(bytes), std::move(version)};
  }

  Result<std::string> GetRange(const std::string& key, std::uint64_t offset,
                               std::size_t count) override {
    TRY_ASSIGN(const auto file, AsObjectOutcome(fs_.Open(PathOf(key), FileSystem::Mode::kRead)));
    return AsObjectOutcome(file->Read(StoredOffset{offset}, count));
  }

  Status Put(const std::string& key, std::uint64_t size, const Content& content) override {
    constexpr std::uint64_t kStep = std::uint64_t{4} << 20;
    const std::string path = PathOf(key);
    const std::string upload = path + std::string(kUploadEnding);
    const std::string parent = path.substr(0, path.rfind('/'));
    TRY(AsBucketError(fs_.List(folder_).status()));  // Or its disk is no longer mounted.
    TRY(AsBucketError(fs_.MakeFolder(parent)));
    const Result<std::unique_ptr<File>> file = fs_.Open(upload, FileSystem::Mode::kWrite);
    TRY(AsBucketError(file.ok() ? (*file)->Truncate({}) : file.status()));
    for (StoredOffset at; at.value < size; at += kStep) {
      if (is_cancelled_) return Status(kArchiveUnreachable, "the upload was cancelled");
      TRY_ASSIGN(const std::string bytes, content(at.value, std::min(kStep, size - at.value)));
      TRY(AsBucketError((*file)->Write(at, bytes)));
    }
    TRY(AsBucketError((*file)->Sync()));
    TRY(AsBucketError(fs_.Rename(upload, path)));
    return AsBucketError(fs_.SyncFolder(parent));
  }

  Result<std::string> Replace(const std::string& key, Bytes bytes,
                              const std::optional<std::string>& version) override {
    if (version && fs_.List(folder_).status().code() == Status::Code::kNotFound)
      return Status(kArchiveConflict, folder_ + " has been deleted");
    const Result<std::unique_ptr<File>> lock = fs_.LockFolder(folder_);
    TRY(AsBucketError(lock.status()));
    const Result<Object> found = Get(key);
    if (found.status().code() != Status::Code::kNotFound) TRY(found.status());
    if (version != (found.ok() ? std::optional(found->version) : std::nullopt)) {
      return Status(kArchiveConflict, PathOf(key) + " has been changed by another writer");
    }
    TRY(AsBucketError(ReplaceFile(fs_, PathOf(key), bytes).status()));
    return VersionOf(bytes);
  }

  Status Remove(const std::string& key) override {
    TRY(AsBucketError(fs_.Remove(PathOf(key) + std::string(kUploadEnding))));
    return AsBucketError(fs_.Remove(PathOf(key)));
  }

  Result<std::vector<std::string>> List(const std::string& folder) override {
    TRY_ASSIGN(std::vector<std::string> names, ListAll(folder));
    std::erase_if(names, [](const std::string& name) { return name.ends_with(kUploadEnding); });
    for (std::string& name : names) {
      std::error_code ignored;
      if (std::filesystem::is_directory(PathOf(folder + name), ignored)) name += '/';
    }
    return names;
  }

  Status AbortUploads(const std::string& folder,
                      const std::function<bool(const std::string& key)>& selected) override {
    TRY_ASSIGN(const std::vector<std::string> names, ListAll(folder));
    for (const std::string& name : names) {
      if (!name.ends_with(kUploadEnding)) continue;
      if (selected(folder + name.substr(0, name.size() - kUploadEnding.size()))) {
        TRY(AsBucketError(fs_.Remove(PathOf(folder + name))));
      }
    }
    return Status::Ok();
  }

  void Cancel() override { is_cancelled_ = true; }

 private:
  static std::string VersionOf(Bytes bytes) { return ToHex(Sha256(bytes)); }
  std::string PathOf(const std::string& key) const { return folder_ + "/" + key; }

  Result<std::vector<std::string>> ListAll(const std::string& folder) {
    Result<std::vector<std::string>> names = AsObjectOutcome(fs_.List(PathOf(folder)));
    if (names.status().code() == Status::Code::kNotFound) return std::vector<std::string>();
    return names;
  }

  PosixFileSystem fs_;
  const std::string folder_;
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace

std::unique_ptr<Bucket> OpenFolderBucket(std::string folder) {
  return std::make_unique<FolderBucket>(std::move(folder));
}

}  // namespace binrelay
