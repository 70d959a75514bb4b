#pragma once

#include "relaystore/file_system.h"

namespace binrelay {

class PosixFileSystem final : public FileSystem {
 public:
  Result<std::unique_ptr<File>> Open(const std::string& path, Mode mode) override;
  Status Rename(const std::string& from, const std::string& to) override;
  Status Remove(const std::string& path) override;
  Result<std::vector<std::string>> List(const std::string& folder) override;
  Status MakeFolder(const std::string& folder) override;
  Status SyncFolder(const std::string& folder) override;

  // Creates the folder if need be, and makes this process its one owner until the returned file is
  // destroyed or the process ends.
  Result<std::unique_ptr<File>> LockFolder(const std::string& folder);
};

}  // namespace binrelay
