#pragma once

#include "net/loop.h"
#include "proxy/relay.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {

// A relay for one reader, in a temporary folder. It fetches only while that reader waits for a
// view, and deletes the files that the reader is done with, so the folder stays about one file
// large.
class ScratchRelay {
 public:
  static Result<std::unique_ptr<ScratchRelay>> Open(RelayOptions options, bool follow);
  ScratchRelay(std::string folder, bool follow);
  ~ScratchRelay();

  const std::string& folder() const { return folder_.path(); }
  const std::shared_ptr<StoreReader>& reader() { return relay_->mirror().reader; }
  // Where the source's binlog ended when it was reached.
  Result<Position> AwaitSourceEnd();
  // See ReadChanges(). Without `follow`, the views end at that place.
  Result<std::shared_ptr<const StoreView>> NextView();
  // A view that reaches `end`, unless the folder would grow beyond 1 GiB. It deletes nothing.
  Result<std::shared_ptr<const StoreView>> FetchAhead(const Position& end);

 private:
  std::optional<Position> source_end() const { return relay_->mirror().link.Get()->first_end; }
  Status RunUntil(const std::function<bool()>& done);
  Status DeleteFilesBefore(const StoreView& view);

  PosixFileSystem fs_;
  StoreFolder folder_;
  bool follow_;
  std::optional<Loop> loop_{std::in_place, 1};
  std::unique_ptr<Relay> relay_;

  std::shared_ptr<const StoreView> given_;
};

// Also for a process that is about to be ended by a signal.
void RemoveScratchFolder(const std::string& folder);

}  // namespace binrelay
