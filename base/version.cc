#include "base/version.h"

namespace binrelay {

std::string_view Version() { return BINRELAY_VERSION; }

}  // namespace binrelay
