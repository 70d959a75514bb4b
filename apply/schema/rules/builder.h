#pragma once

// A CREATE TABLE is an ALTER TABLE of a table that has nothing. The files of this folder each do
// one part of that, as a server does.

#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "apply/schema/catalogue.h"
#include "apply/schema/names.h"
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
  std::function<std::string(const std::string&)>
      collation_of_database;  // Empty if it is not known.
  Table table;
  ColumnOrigins origins;

  std::string converted_collation;  // What CONVERT TO gives the columns.

  // By names in lower case, since a table may have thousands of columns.
  std::set<std::pair<DropClause::What, std::string>> drops;

  std::map<std::string, std::size_t> positions;      // Of the table's columns.
  std::map<std::string, std::size_t> new_positions;  // By the names that they have in `before`.

  bool has_mode(std::uint64_t mode) const { return (statement.event.sql_mode & mode) != 0; }
  // Whether a clause drops the thing of that kind and name.
  bool Drops(DropClause::What what, std::string_view name) const;

  // Whether the server may have copied the table, which the binlog does not say. Before MySQL 8,
  // and in MariaDB, foreign keys then fare differently.
  bool MayCopy() const;

  // Whether it writes the definition anew, as it does not to rename a table or drop a partition.
  bool Redefines() const;

  // These are for after BuildColumns().
  const Column* FindColumn(std::string_view name) const;
  // What a column of `before` is called now. Empty if it is gone.
  std::string NameNow(std::string_view column) const;
  // Gives the names in an expression the spelling of the table's columns.
  void Bind(Expression& expression) const;
  // The same for an expression of `before`, which follows the renamed columns.
  void Rebind(Expression& expression) const;
};

// The names of a vector's elements, in lower case.
template <class Elements>
std::set<std::string> FoldedNames(const Elements& elements) {
  std::set<std::string> names;
  for (const auto& element : elements) names.insert(FoldCase(element.name));
  return names;
}

// For a statement that names what the model lacks, or makes what it has.
Status Mismatch(std::string_view what, std::string_view name);

// For a statement with opaque clauses.
Status UnknownClause(const Syntax& syntax);

// `inherited` is the table's, the database's or the server's.
std::string ResolveCollation(const CharsetClause& clause, const std::string& inherited,
                             const StatementEvent& session, ServerVersion server);
// The same for the default of a table or a database. `current` is empty for a new one.
std::string ResolveDefaultCollation(CharsetClause clause, const std::string& current,
                                    const std::string& inherited, const StatementEvent& session,
                                    ServerVersion server);

// In this order.
Status BuildColumns(TableBuilder& builder);
Status BuildIndexes(TableBuilder& builder);
Status BuildForeignKeys(TableBuilder& builder);
Status BuildChecks(TableBuilder& builder);
Status BuildPartitions(TableBuilder& builder);

// All of them, after the table's options.
Status BuildTable(TableBuilder& builder);

// The clauses that the server acts on. Others it only parses.
std::vector<const KeyClause*> EffectiveKeys(const TableBuilder& builder);

// How much of a key a whole value takes: characters of a string, and otherwise bytes.
std::uint32_t KeyLengthOf(const Column& column);
// Gives the key the prefixes, and the kind, that its columns and the engine lead to.
void FitParts(Index& index, const TableBuilder& builder);

inline constexpr std::string_view kZeroTime = "0000-00-00 00:00:00";
Default StringDefault(std::string_view text);

enum class DefaultClause { kDefinition, kAlterColumn };
void SetDefault(Column& column, Default initial, DefaultClause clause, const TableBuilder& builder);

}  // namespace binrelay::schema
