#pragma once

#include "apply/stream/start.h"

namespace binrelay {

// What the file of `tail --checkpoint` holds, as one line of JSON.
struct TailCheckpoint {
  Bookmark mark;
  bool follows_anonymous = false;  // Whether the last transaction before it had no GTID.

  // Nothing if the file is missing or empty.
  static Result<std::optional<TailCheckpoint>> Load(FileSystem& fs, const std::string& path);
  // Durably, and all at once.
  Status Save(FileSystem& fs, const std::string& path) const;

  // What to ask a server for. GTIDs, where there are some, also hold on its successor.
  StartPoint StartOnServer() const;

  friend bool operator==(const TailCheckpoint&, const TailCheckpoint&) = default;
};

}  // namespace binrelay
