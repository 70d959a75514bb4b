#pragma once

#include <string>
#include <vector>

#include "apply/migrate/compare/sides.h"

namespace binrelay {

// The sources' stored programs and views that the target has not got, in sentences.
struct MissingObjects {
  std::vector<std::string> lacked;
  std::vector<std::string> impossible;  // Also lacked, but TiDB cannot have them.
  std::vector<std::string> unseen;      // What could not be looked at, and the GRANT for it.
};

Result<MissingObjects> FindMissingObjects(Sides& sides);

}  // namespace binrelay
