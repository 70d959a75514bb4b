#pragma once

#include <string>

#include "apply/schema/statement.h"

namespace binrelay {

// A statement's words in one spelling, less its definer and how it is to be carried out. Digests of
// it are stored for shared views, so it must not change.
std::string IdentityOf(const Statement& statement);

}  // namespace binrelay
