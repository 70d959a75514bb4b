#pragma once

#include "apply/schema/syntax.h"

namespace binrelay::schema {

// Fills in the statement's kind, objects and syntax. It takes the grammars of MySQL 5.7 to 9 and of
// MariaDB together, and counts on a server having accepted the text. It fails only if a table's
// name cannot be read.
Status ParseInto(Statement& statement);

}  // namespace binrelay::schema
