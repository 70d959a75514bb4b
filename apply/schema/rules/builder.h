#pragma once

// A CREATE TABLE is an ALTER TABLE of a table that has nothing. The files of this folder each do
// one part of that, as a server does.

#include "apply/schema/catalogue.h"
#include "apply/schema/server_version.h"
#include "apply/schema/syntax.h"

namespace binrelay::schema {

// One table on its way through one statement.
struct TableBuilder {
  const Statement& statement;
  const Syntax& syntax;
  ServerVersion server;
  const Table& before;
  std::function<TablePointer(const TableName&)> find_table;
  Table table;
  ColumnOrigins origins;
  std::vector<std::string> skipped_columns;  // Whose clause did nothing, by IF [NOT] EXISTS.

  bool has_mode(std::uint64_t mode) const { return (statement.event.sql_mode & mode) != 0; }
  // Whether a clause drops the thing of that kind and name.
  bool Drops(DropClause::What what, std::string_view name) const;
  // What a column of `before` is called now. Empty if it is gone.
  std::string NameNow(std::string_view column) const;
};

// For a statement that names what the model lacks, or makes what it has.
Status Mismatch(std::string_view what, std::string_view name);

// `inherited` is the table's, the database's or the server's.
std::string ResolveCollation(const CharsetClause& clause, const std::string& inherited,
                             const StatementEvent& session, ServerVersion server);

// In this order.
Status BuildColumns(TableBuilder& builder);
Status BuildIndexes(TableBuilder& builder);
Status BuildForeignKeys(TableBuilder& builder);
Status BuildChecks(TableBuilder& builder);
Status BuildPartitions(TableBuilder& builder);

// All of them, after the table's options. `database_collation` may be empty if it is not known.
Status BuildTable(TableBuilder& builder, const std::string& database_collation);

// Whether the server acts on the clause, which it may only parse.
bool TakesEffect(const KeyClause& key, const TableBuilder& builder);
// Gives the names in an expression the spelling of the table's columns.
void BindToColumns(Expression& expression, const Table& table);

}  // namespace binrelay::schema
