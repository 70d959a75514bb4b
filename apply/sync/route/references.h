#pragma once

#include <vector>

#include "apply/schema/statement.h"

namespace binrelay {

// The tables that a statement names without changing them: after LIKE and REFERENCES, and in a
// view's body, there also where they qualify a column.
struct Reference {
  NamedObject table;
  bool is_bare_qualifier = false;  // As t in t.c, which must stay without a schema.
};

Result<std::vector<Reference>> ReferencesOf(const Statement& statement);

}  // namespace binrelay
