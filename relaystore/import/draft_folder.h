#pragma once

#include <filesystem>

#include "relaystore/storage.h"

namespace binrelay {

// A hidden folder beside a source's own, in which its next store is built. Whatever is left there
// is removed at the end. Needs a real file system, and the data folder's lock.
class DraftFolder {
 public:
  // Removes the draft of an earlier import that was killed.
  explicit DraftFolder(const StoreFolder& original);
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder() { Remove(); }

  // Makes the folder, with all of the original's files that are not its binlogs. `view` is the
  // original's. The last of `keys` encrypts what is written there.
  Result<StoreFolder> Create(const StoreView& view, const std::optional<MasterKeys>& keys);
  // Exchanges the two folders in one step, so that a crash leaves the old store or the new one.
  Status Swap();

 private:
  void Remove();

  StoreFolder original_;
  std::filesystem::path real_path_;  // The original's, without symbolic links.
  std::filesystem::path path_;
};

}  // namespace binrelay
