#include "relaystore/read/folder_watch.h"

#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "relaystore/recovery.h"
#include "relaystore/retention/holds.h"

namespace binrelay {

// Every commit writes to the journal or replaces it.
FolderWatch::FolderWatch(StoreFolder folder, bool follow)
    : folder_(std::move(folder)),
      follow_(follow),
      hold_(folder_),
      notifications_(follow ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1) {
  hold_.MoveTo({});
  if (notifications_ >= 0)
    inotify_add_watch(notifications_, folder_.path().c_str(), IN_MODIFY | IN_MOVED_TO);
}

FolderWatch::~FolderWatch() {
  if (notifications_ >= 0) close(notifications_);
}

Result<std::shared_ptr<const StoreView>> FolderWatch::Next() {
  const bool is_first = view_->empty();
  if (!is_first && !follow_) return nullptr;
  if (!is_first) PassTo(view_->live->id());
  for (bool waits = !is_first;; waits = true) {
    if (waits) AwaitCommit();
    TRY_ASSIGN(StoreView view, RefreshView(folder_, *view_));
    if (view.empty() && !follow_) return Status::NotFound(folder_.path() + " holds no binlogs yet");
    if (view.empty() || (!is_first && view.EndPlace() <= view_->EndPlace())) continue;
    return view_ = std::make_shared<const StoreView>(std::move(view));
  }
}

void FolderWatch::PassTo(SegmentId file) {
  if (std::exchange(reached_, file) == file) return;
  if (const auto index = view_->IndexOf(file)) hold_.MoveTo(OldestWithRowsFor(*(*view_)[*index]));
}

// The timeout is for a file system that gives no notice. The pause gathers a burst of commits.
void FolderWatch::AwaitCommit() const {
  constexpr int kLongestWaitMs = 1000;
  pollfd watched{.fd = notifications_, .events = POLLIN};
  if (poll(&watched, 1, kLongestWaitMs) <= 0) return;
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  std::array<char, 4096> notices{};
  while (read(notifications_, notices.data(), notices.size()) > 0) continue;
}

}  // namespace binrelay
