#pragma once

// The store's only way to a disk, so that tests can make it fail and lose power.

#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/status.h"
#include "protocol/binlog/position.h"

namespace binrelay {

// An offset in one of the store's own files, after compression.
using StoredOffset = Offset<struct StoredOffsetTag>;

class File {
 public:
  virtual ~File() = default;

  virtual Result<StoredOffset> End() = 0;
  // Returns fewer bytes only at the end of the file.
  virtual Result<std::string> Read(StoredOffset at, std::size_t count) = 0;
  virtual Status Write(StoredOffset at, Bytes bytes) = 0;
  virtual Status Truncate(StoredOffset end) = 0;
  // Makes the contents survive power loss. After an error the kernel may have dropped the unsynced
  // pages, so a second Sync() could succeed falsely: write them again first.
  virtual Status Sync() = 0;
};

// All calls block, and any thread may make them. A missing path gives Code::kNotFound.
class FileSystem {
 public:
  enum class Mode { kRead, kWrite };  // Writing creates a missing file, for its owner only.

  virtual ~FileSystem() = default;

  virtual Result<std::unique_ptr<File>> Open(const std::string& path, Mode mode) = 0;
  virtual Status Rename(const std::string& from, const std::string& to) = 0;
  // Succeeds if the file is already gone.
  virtual Status Remove(const std::string& path) = 0;
  virtual Result<std::vector<std::string>> List(const std::string& folder) = 0;
  // Durably creates the folder and its parents, where they are missing.
  virtual Status MakeFolder(const std::string& folder) = 0;
  // Makes the creations, renames and removals in a folder survive power loss.
  virtual Status SyncFolder(const std::string& folder) = 0;
};

Result<std::string> ReadFile(FileSystem& fs, const std::string& path);

// Replaces or creates a file, durably and all at once. Returns it, open for writing.
Result<std::unique_ptr<File>> ReplaceFile(FileSystem& fs, const std::string& path, Bytes contents);

}  // namespace binrelay
