#include "apply/dialect/plan/verify.h"

#include <fmt/core.h>

#include "apply/dialect/fingerprint.h"
#include "apply/schema/collations.h"
#include "apply/schema/interpret.h"
#include "apply/schema/names.h"
#include "apply/schema/table_diff.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

Result<Statement> ParseShown(std::string sql, const std::string& database, Flavor flavor) {
  return Statement::Parse(
      {.sql = std::move(sql), .database = database, .client_charset = AnyCollationOf("utf8mb4")},
      flavor);
}

Status CompareRowEffects(const schema::TableDiff& diff, const schema::Table& wanted,
                         const schema::Table& found) {
  const auto differs = [&found](const std::string& what) {
    return Status(kUnfaithfulDdl,
                  fmt::format("the target accepted the statement, but afterwards its table {} {}",
                              found.name.ToString(), what));
  };
  for (const schema::TableDiff::ColumnEdit& edit : diff.columns) {
    if (!schema::FindNamed(found.columns, edit.to->name))
      return differs("lacks the column " + edit.to->name);
  }
  for (const schema::ForeignKey* key : diff.added_foreign_keys) {
    const schema::ForeignKey* const made = schema::FindNamed(found.foreign_keys, key->name);
    if (key->cascades() && (made == nullptr || !made->cascades()))
      return differs("lacks the foreign key " + key->name);
  }
  for (const schema::ForeignKey* key : diff.dropped_foreign_keys) {
    if (schema::FindNamed(found.foreign_keys, key->name) &&
        !schema::FindNamed(wanted.foreign_keys, key->name)) {
      return differs("still has the foreign key " + key->name);
    }
  }
  return Status::Ok();
}

void ListLosses(const schema::TableDiff& diff, const schema::Table& found,
                std::vector<std::string>& losses) {
  for (const schema::TableDiff::ColumnEdit& edit : diff.columns) {
    const std::string& collation = schema::FindNamed(found.columns, edit.to->name)->collation;
    if (!edit.to->collation.empty() &&
        collation != schema::CanonicalCollation(edit.to->collation)) {
      losses.push_back(fmt::format("the column {} has the collation {}", edit.to->name, collation));
    }
  }
  const auto list_missing = [&losses](std::string_view what, const auto& added,
                                      const auto& present) {
    for (const auto* element : added) {
      if (!schema::FindNamed(present, element->name))
        losses.push_back(fmt::format("the {} {} is missing", what, element->name));
    }
  };
  list_missing("index", diff.added_indexes, found.indexes);
  list_missing("foreign key", diff.added_foreign_keys, found.foreign_keys);
  list_missing("check", diff.added_checks, found.checks);
}

}  // namespace

Result<std::optional<schema::Table>> ReadTable(ServerSession& session, schema::ServerVersion server,
                                               const TableName& name) {
  TRY_ASSIGN(std::string sql, DefinitionOf(session, name));
  if (sql.empty()) return std::nullopt;
  const Result<Statement> create = ParseShown(std::move(sql), name.schema, server.flavor);
  if (!create.ok()) return schema::Table{name};
  schema::Table table = schema::InterpretDefinition(*create, {server});
  for (schema::ForeignKey& key : table.foreign_keys) {
    if (key.parent == table.name) key.parent = name;
  }
  table.name = name;
  return table;
}

Result<std::optional<std::string>> ReadDatabase(ServerSession& session, const std::string& name) {
  TRY_ASSIGN(std::string sql, DefinitionOf(session, {name}));
  if (sql.empty()) return std::nullopt;
  TRY_ASSIGN(const Statement create, ParseShown(std::move(sql), "", Flavor::kMySql));
  const schema::SchemaChange change = schema::Interpret(create, {}, {});
  return change.database ? change.database->collation : std::nullopt;
}

Result<std::vector<std::string>> VerifyPlan(ServerSession& session, schema::ServerVersion server,
                                            const DdlPlan& plan) {
  std::vector<std::string> losses;
  for (const schema::TableChange& change : plan.expected) {
    const schema::Table& wanted = *change.after;
    TRY_ASSIGN(const std::optional<schema::Table> found, ReadTable(session, server, wanted.name));
    if (!found || !found->has_definition()) continue;
    const schema::Table nothing;
    const auto diff = change.before
                          ? schema::TableDiff::Between(*change.before, wanted, change.origins)
                          : schema::TableDiff::Between(
                                nothing, wanted, schema::ColumnOrigins(wanted.columns.size()));
    TRY(CompareRowEffects(diff, wanted, *found));
    ListLosses(diff, *found, losses);
    if (!change.before && found->partitioning.empty() && !wanted.partitioning.empty())
      losses.emplace_back("the table " + wanted.name.ToString() + " has no partitions");
  }
  return losses;
}

}  // namespace binrelay
