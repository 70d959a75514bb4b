#pragma once

// Programs that were written against the first release include Statement from here.
#include "apply/schema/statement.h"  // IWYU pragma: export
