#pragma once

#include <map>
#include <string>

#include "apply/dialect/plan/traits.h"
#include "apply/schema/table.h"

namespace binrelay {

// A column, a key or an option of a table.
struct OutlinePart {
  std::string name;          // Such as "the column price".
  std::string shown;         // As SQL.
  std::string essence;       // The same however a server prints it.
  bool is_optional = false;  // One server makes it by itself, and another does not.
};

// By a key that the same part has on any server.
using TableOutline = std::map<std::string, OutlinePart>;

// `table` is in the terms of `target`, and is to be compared with `peer`.
TableOutline OutlineOf(const schema::Table& table, const schema::Table& peer,
                       const DdlTraits& target);

}  // namespace binrelay
