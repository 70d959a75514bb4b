#pragma once

#include <functional>
#include <string>

#include "apply/schema/catalogue.h"
#include "apply/schema/server_version.h"
#include "apply/schema/statement.h"

namespace binrelay::schema {

// What decides a statement's meaning, besides the session that the binlog records with it.
struct ServerRules {
  ServerVersion version;
  std::string default_engine = "innodb";
  unsigned lower_case_table_names = 0;

  // `variable` gives a global variable's value, or an empty one.
  static ServerRules Of(const std::function<std::string(std::string_view)>& variable);

  // The version that the statement was logged by, where that is known.
  ServerVersion VersionFor(const Statement& statement) const;
};

// What the statement does to the catalogue on that server. It does not fail: a table that it cannot
// follow becomes unknown. On a server that folds names, call FoldNames() first.
SchemaChange Interpret(const Statement& statement, const Catalogue& catalogue,
                       const ServerRules& rules);

// The table that a CREATE TABLE or CREATE VIEW from SHOW CREATE TABLE describes.
Table InterpretDefinition(const Statement& create, const ServerRules& rules);

// The table under another name. The server renames the constraints that it has named after it.
Table Renamed(Table table, const TableName& name, ServerVersion server);

}  // namespace binrelay::schema
