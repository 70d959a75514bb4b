#pragma once

#include "apply/migrate/compare/sides.h"
#include "apply/migrate/programs/transcript.h"

namespace binrelay {

// Parts of the printed commands. Each word is quoted for a shell when it is printed.
struct WayBackOptions {
  struct Server {
    std::string url;            // Without a password, unless that is empty.
    std::string password_file;  // Empty if it needs none.
    bool must_write_file = false;
  };

  Server old_primary;
  Server new_primary;
};

// Says what to run so that the source follows the target from where its applier was finished, or
// why that cannot be done.
Status PrintWayBack(Sides& sides, const WayBackOptions& options, const Transcript& transcript);

}  // namespace binrelay
