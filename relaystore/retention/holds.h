#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "relaystore/retention/folder_hold.h"
#include "relaystore/view.h"

namespace binrelay {

// The oldest file that must be kept, and for whom.
struct Need {
  SegmentId from;
  std::string by;
};

// What the readers of one store still need. Thread-safe.
class Holds {
 public:
  // Keeps every file until it is moved. So take it first, then a view, and then move it.
  class Hold {
   public:
    Hold(Holds& holds, std::string holder);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

    // Keeps this file and all later ones.
    void MoveTo(SegmentId first);

   private:
    Holds& holds_;
    std::list<Need>::iterator need_;
  };

  // From now on, the holds of other processes on that folder count too.
  void HonourReadersOf(const StoreFolder& folder);

  // Calls `act` with the oldest need in a view that is not empty, which is at the latest its open
  // file. No hold is taken or moved meanwhile.
  void WithOldestNeed(const StoreView& view, const std::function<void(const Need&)>& act) const;
  Need OldestNeed(const StoreView& view) const;
  // The oldest need of those that have ended since the last call. Their holders may come back.
  std::optional<Need> TakeEnded();

 private:
  mutable std::mutex mutex_;
  std::list<Need> needs_;
  std::optional<Need> ended_;
  std::optional<FolderHold> folder_;
};

// The oldest file with rows that can be committed in `file` or later: that of an XA PREPARE which
// is undecided where `file` begins, or else `file` itself.
SegmentId OldestWithRowsFor(const Segment& file);

}  // namespace binrelay
