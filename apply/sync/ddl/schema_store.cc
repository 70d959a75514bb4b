#include "apply/sync/ddl/schema_store.h"

#include <fmt/core.h>

#include "apply/schema/sql_text.h"
#include "apply/schema/table_codec.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kSchemaTable = "`binrelay`.`source_schema`";
// The row with two empty names says that the model has begun.
constexpr std::string_view kSchemaColumns = R"(
  name VARCHAR(64) NOT NULL,
  table_schema VARBINARY(256) NOT NULL,
  table_name VARBINARY(256) NOT NULL,
  generation BIGINT UNSIGNED NOT NULL,
  definition LONGBLOB NOT NULL,
  PRIMARY KEY (name, table_schema, table_name))";

std::set<TableName> NamesIn(const schema::SchemaChange& change) {
  std::set<TableName> names;
  for (const schema::TableChange& table : change.tables) {
    if (table.before) names.insert(table.before->name);
    if (table.after) names.insert(table.after->name);
  }
  if (change.database) names.insert({change.database->name});
  return names;
}

}  // namespace

Status SchemaStore::Open() {
  ServerSession& session = target_.control();
  TRY(CreateOwnTable(session, kSchemaTable, kSchemaColumns));
  TRY_ASSIGN(const ResultSet rows,
             session.Query(fmt::format("SELECT * FROM {} WHERE name = {} AND generation = {}",
                                       kSchemaTable, Quoted(name_), checkpoint_.generation())));
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    const TableName name{rows.Text(row, "table_schema"), rows.Text(row, "table_name")};
    std::string definition = rows.Text(row, "definition");
    if (name.schema.empty()) {
      inherited_transaction_ = std::move(definition);
    } else if (name.table.empty()) {
      catalogue_.Apply({.database = {{name.schema, std::move(definition)}}});
    } else {
      Result<schema::Table> table = schema::DecodeTable(definition);
      TRY(table.status().In(fmt::format("the row of {} for {}", kSchemaTable, name.ToString())));
      catalogue_.Put(std::make_shared<const schema::Table>(*std::move(table)));
    }
  }
  if (!rows.rows.empty()) return Status::Ok();
  inherited_transaction_ = checkpoint_.unfinished().id;
  TRY(session.Execute(fmt::format("DELETE FROM {} WHERE name = {}", kSchemaTable, Quoted(name_))));
  return session.Execute(Write({}, inherited_transaction_).sql);
}

void SchemaStore::Apply(const schema::SchemaChange& change) {
  catalogue_.Apply(change);
  unsaved_.merge(NamesIn(change));
}

void SchemaStore::Put(schema::Table table) {
  Apply({.tables = {{nullptr, std::make_shared<const schema::Table>(std::move(table))}}});
}

std::vector<SqlStatement> SchemaStore::TakeUnsaved() {
  std::vector<SqlStatement> statements;
  statements.reserve(unsaved_.size());
  for (const TableName& name : unsaved_) statements.push_back(Save(name));
  unsaved_.clear();
  return statements;
}

// Writing the checkpoint's row too keeps out an applier that has been replaced.
Status SchemaStore::ApplyNow(const schema::SchemaChange& change) {
  const std::set<TableName> names = NamesIn(change);
  if (names.empty()) return Status::Ok();
  catalogue_.Apply(change);
  ServerSession& session = target_.control();
  TRY(target_.Begin(session));
  TRY(checkpoint_.Record(checkpoint_.unfinished()));
  for (const TableName& name : names) TRY(session.Execute(Save(name).sql));
  return session.Execute("COMMIT");
}

SqlStatement SchemaStore::Write(const TableName& name, Bytes definition) const {
  return {fmt::format("REPLACE INTO {} VALUES ({}, _binary{}, _binary{}, {}, X'{}')", kSchemaTable,
                      Quoted(name_), Quoted(name.schema), Quoted(name.table),
                      checkpoint_.generation(), ToHex(definition))};
}

SqlStatement SchemaStore::Save(const TableName& name) const {
  if (name.table.empty()) {
    if (const std::string* collation = catalogue_.CollationOf(name.schema))
      return Write(name, *collation);
  } else if (const schema::TablePointer table = catalogue_.Find(name)) {
    return Write(name, schema::EncodeTable(*table));
  }
  return {fmt::format(
      "DELETE FROM {} WHERE name = {} AND table_schema = _binary{} AND table_name = _binary{}",
      kSchemaTable, Quoted(name_), Quoted(name.schema), Quoted(name.table))};
}

Result<std::set<std::string>> OwnersOfModelsWith(ServerSession& session, const TableName& table) {
  TRY_ASSIGN(const ResultSet rows,
             session.Query(fmt::format(
                 "SELECT name FROM {} WHERE table_schema = _binary{} AND table_name = _binary{}",
                 kSchemaTable, Quoted(table.schema), Quoted(table.table))));
  std::set<std::string> owners;
  for (const Row& row : rows.rows) owners.insert(row[0].value_or(""));
  return owners;
}

}  // namespace binrelay
