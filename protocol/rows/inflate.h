#pragma once

#include <string>

#include "base/bytes.h"
#include "base/status.h"

namespace binrelay {

// Undoes MariaDB's compression of a column's value, a statement or an event's rows.
Result<std::string> Inflate(Bytes packed);

}  // namespace binrelay
