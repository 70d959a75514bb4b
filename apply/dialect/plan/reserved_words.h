#pragma once

#include <string_view>

#include "apply/schema/server_version.h"

namespace binrelay {

// Whether `source` may take the word for a name, while some other server reserves it.
bool MayBeReservedElsewhere(std::string_view word, schema::ServerVersion source);

}  // namespace binrelay
