#include "base/invariant.h"

#include <cstdio>
#include <cstdlib>

namespace binrelay {

void FailInvariant(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "binrelay: internal error at %s:%d: %s does not hold\n", file, line,
               condition);
  std::abort();
}

}  // namespace binrelay
