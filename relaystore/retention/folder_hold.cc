#include "relaystore/retention/folder_hold.h"

#include <fcntl.h>
#include <unistd.h>

namespace binrelay {
namespace {

// A count of 0 means all from `first` on.
struct flock LockRange(short type, SegmentId first, std::uint64_t count) {
  return {.l_type = type,
          .l_whence = SEEK_SET,
          .l_start = static_cast<off_t>(first.value),
          .l_len = static_cast<off_t>(count)};
}

}  // namespace

FolderHold::FolderHold(const StoreFolder& folder)
    : fd_(open(folder.SegmentsPath().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {}

FolderHold::~FolderHold() {
  if (fd_ >= 0) close(fd_);
}

void FolderHold::MoveTo(SegmentId first) const {
  struct flock held = LockRange(F_RDLCK, first, 0);
  fcntl(fd_, F_OFD_SETLK, &held);
  struct flock passed = LockRange(F_UNLCK, {}, first.value);
  if (first.value > 0) fcntl(fd_, F_OFD_SETLK, &passed);
}

// The kernel names any one lock in a range, so the range is narrowed until it has none.
std::optional<SegmentId> FolderHold::OldestOfOthers() const {
  std::optional<SegmentId> oldest;
  while (oldest != SegmentId()) {
    struct flock other = LockRange(F_WRLCK, {}, oldest.value_or(SegmentId()).value);
    if (fcntl(fd_, F_OFD_GETLK, &other) != 0 || other.l_type == F_UNLCK) break;
    oldest = SegmentId{static_cast<std::uint64_t>(other.l_start)};
  }
  return oldest;
}

}  // namespace binrelay
