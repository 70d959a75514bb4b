#pragma once

#include <string>

#include "apply/schema/table.h"
#include "tests/support/random.h"

namespace binrelay::test {

// An INSERT, REPLACE, UPDATE or DELETE for the table. Its values come from short lists, so that
// keys collide and children find their parents. It is meant for a session without strict mode.
std::string RandomRowChange(Random& random, const schema::Table& table);

}  // namespace binrelay::test
