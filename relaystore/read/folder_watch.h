#pragma once

#include <memory>

#include "relaystore/retention/folder_hold.h"
#include "relaystore/view.h"

namespace binrelay {

// Gives a reader in another process each new view of a folder, and holds its files against a purge.
class FolderWatch {
 public:
  FolderWatch(StoreFolder folder, bool follow);
  FolderWatch(const FolderWatch&) = delete;
  FolderWatch& operator=(const FolderWatch&) = delete;
  ~FolderWatch();

  // A view that is not empty and reaches further than the last. With `follow` it waits for one, and
  // otherwise it gives null after the first.
  Result<std::shared_ptr<const StoreView>> Next();
  // Lets go of the files that a reader in this one no longer needs.
  void PassTo(SegmentId file);

 private:
  void AwaitCommit() const;

  StoreFolder folder_;
  bool follow_;
  FolderHold hold_;
  SegmentId reached_;
  int notifications_;
  std::shared_ptr<const StoreView> view_ = std::make_shared<const StoreView>();
};

}  // namespace binrelay
