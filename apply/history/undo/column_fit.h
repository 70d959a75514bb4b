#pragma once

// Whether a table, as it is now, takes the rows of an earlier definition unchanged. It may have
// more columns, and wider ones.

#include <optional>
#include <string>

#include "apply/schema/table.h"

namespace binrelay {

// The first obstacle, as a clause such as "the column `v` is gone". A character set or a length
// that is not known is none.
std::optional<std::string> FindMisfit(const schema::Table& then, const schema::Table& now);

// The same question for a script: a condition that holds if the server's table fits, as far as
// information_schema tells.
std::string FitCondition(const schema::Table& then);

}  // namespace binrelay
