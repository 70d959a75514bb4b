#pragma once

#include <string>

#include "apply/schema/catalogue.h"
#include "apply/schema/interpret.h"
#include "apply/sync/route/rules.h"

namespace binrelay {

// A statement, and what it does.
struct Ddl {
  Statement statement;
  schema::SchemaChange change;
  schema::ServerVersion source;
  // The first two are those of a PlanRequest.
  bool is_rearranged = false;
  bool has_other_rows = false;
  bool is_accepted = false;  // An operator has given it, and so takes what it makes of the rows.

  // A statement of our own, in UTF-8 and in this one's session. It must need no table's definition.
  Result<Ddl> Restated(std::string sql) const;
  // With every name that it holds replaced by that name's destination.
  Result<Ddl> Routed(const Rules& rules) const;
};

// The table under its destination's name, with those of its parents.
schema::Table RouteTable(const schema::Table& table, const Rules& rules,
                         schema::ServerVersion source);

}  // namespace binrelay
