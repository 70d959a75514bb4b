#include "apply/sync/ddl/source_schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "apply/dialect/plan/translator.h"
#include "apply/dialect/plan/verify.h"
#include "apply/dialect/values/column_binding.h"
#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/row_layout.h"
#include "apply/schema/sql_text.h"
#include "apply/schema/syntax.h"

namespace binrelay {
namespace {

// The tables whose definitions decide what the statement does, and whether each is surely there.
std::vector<std::pair<TableName, bool>> TablesNeededBy(const Statement& statement) {
  using enum StatementKind;
  const schema::Syntax& syntax = *statement.syntax;
  std::vector<std::pair<TableName, bool>> tables;
  const StatementKind kind = statement.kind;
  if (kind == kAlterTable || kind == kCreateIndex || kind == kDropIndex)
    tables.emplace_back(statement.objects[0].name, true);
  if ((kind == kCreateTable || kind == kCreateView) && syntax.is_conditional)
    tables.emplace_back(statement.objects[0].name, false);
  for (std::size_t i = 0; kind == kRenameTable && i < statement.objects.size(); i += 2) {
    // A name that an earlier pair gives is not yet the target's.
    const auto earlier = statement.objects.begin() + static_cast<std::ptrdiff_t>(i);
    if (std::ranges::count(statement.objects.begin(), earlier, earlier->name, &NamedObject::name) ==
        0)
      tables.emplace_back(earlier->name, true);
  }
  if (syntax.like) tables.emplace_back(*syntax.like, true);
  for (const schema::KeyClause& key : syntax.keys) {
    if (key.foreign_key && key.foreign_key->parent_columns.empty())
      tables.emplace_back(key.foreign_key->parent, false);
  }
  return tables;
}

bool AddsForeignKey(const Statement& statement) {
  return std::ranges::any_of(statement.syntax->keys,
                             [](const auto& key) { return key.foreign_key.has_value(); });
}

}  // namespace

Result<schema::SchemaChange> SourceSchema::FindMissing(const Statement& statement,
                                                       bool reads_tables) {
  schema::SchemaChange missing;
  if (statement.objects.empty() || statement.kind >= StatementKind::kTablespace) return missing;
  TRY(AddMissingDatabase(statement, missing));
  for (const auto& [name, is_there] : TablesNeededBy(statement)) {
    const schema::TablePointer known = store_.catalogue().Find(name);
    if (!rules_.Includes(name) || FindLookalike(name)) continue;
    if (known && known->is_known) {
      // It may have been dropped on both sides without a word in the binlog.
      TRY_ASSIGN(const ObjectKind kind,
                 is_there || !reads_tables || name != statement.objects[0].name
                     ? ObjectKind::kTable
                     : KindOf(target_.control(), rules_.Destination(name)));
      if (kind == ObjectKind::kNone && !rules_.IsGhostOfShard(name))
        missing.tables.push_back({known, nullptr});
      continue;
    }
    TRY_ASSIGN(std::optional<schema::Table> table, Adopt(name, is_there, reads_tables));
    if (table && !known && AddsForeignKey(statement)) AskForEngine(*table);
    if (table)
      missing.tables.push_back({nullptr, std::make_shared<const schema::Table>(*std::move(table))});
  }
  return missing;
}

// One that the target lacks too is taken to have its server's default, as most do. Rows that show
// otherwise make their table unknown.
Status SourceSchema::AddMissingDatabase(const Statement& statement, schema::SchemaChange& missing) {
  using enum StatementKind;
  const TableName database{statement.objects.front().name.schema};
  const bool may_be_new = statement.kind == kCreateDatabase;
  const bool is_needed = may_be_new
                             ? statement.syntax->is_conditional
                             : statement.kind == kAlterDatabase || statement.kind == kCreateTable ||
                                   statement.kind == kAlterTable;
  if (!is_needed || store_.catalogue().CollationOf(database.schema) != nullptr ||
      FindLookalike(database))
    return Status::Ok();
  std::optional<std::string> collation;
  if (rules_.Includes(database) && !(may_be_new && rules_.MayShare(database))) {
    TRY_ASSIGN(collation, ReadDatabase(target_.control(), rules_.Destination(database).schema));
  }
  if (!collation && !may_be_new)
    collation = schema::CollationWithId(statement.event.server_collation);
  if (collation) missing.database = {database.schema, collation};
  return Status::Ok();
}

Result<std::optional<schema::Table>> SourceSchema::Adopt(const TableName& name, bool is_there,
                                                         bool reads_tables) {
  const schema::TablePointer last_known = store_.catalogue().Find(name);
  std::optional<schema::Table> table;
  if (directory_ != nullptr) {
    TRY_ASSIGN(table, directory_->DefinitionOf(name, is_there, reads_tables));
  } else if (reads_tables) {
    TRY_ASSIGN(table, ReadTable(target_.control(), target_.dialect().ddl_traits().version, name));
  }
  if (table) table = AsOnSource(*std::move(table), last_known.get(), server_.version);
  return table;
}

// The target has InnoDB whatever the source has, and only that heeds a foreign key. A source that
// cannot say is taken to have it too.
void SourceSchema::AskForEngine(schema::Table& table) {
  if (!endpoint_) return;
  const auto session = ServerSession::Open(target_.waiter(), *endpoint_);
  const Result<ResultSet> found =
      session.ok() ? (*session)->Query(fmt::format(
                         "SELECT LOWER(engine) AS e FROM information_schema.tables WHERE "
                         "table_schema = {} AND table_name = {}",
                         Quoted(table.name.schema), Quoted(table.name.table)))
                   : session.status();
  if (!found.ok() || found->rows.empty() || !schema::LacksRollback(found->Text(0, "e"))) return;
  table.engine = found->Text(0, "e");
  table.has_lacked_rollback = true;
}

Ddl SourceSchema::Interpret(const Statement& statement) const {
  Ddl ddl{statement, schema::Interpret(statement, store_.catalogue(), server_),
          server_.VersionFor(statement)};
  for (const NamedObject& object : statement.objects) {
    const auto is_ignored = [&](std::string_view op) { return rules_.Ignores(object.name, op); };
    ddl.has_other_rows = ddl.has_other_rows || std::ranges::any_of(kRowOpNames, is_ignored) ||
                         is_ignored("truncate table");
  }
  // The source has done only some of it.
  for (schema::TableChange& table : ddl.change.tables) {
    if (statement.event.error == 0 || !table.after) continue;
    schema::Table unknown = *table.after;
    unknown.is_known = false;
    table = {table.before, std::make_shared<const schema::Table>(std::move(unknown))};
  }
  return ddl;
}

Result<std::shared_ptr<const TableMap>> SourceSchema::Describe(
    const std::shared_ptr<const TableMap>& layout, bool adds_names) {
  if (const std::optional<TableName> other = FindLookalike(layout->name))
    return NamesCollide(layout->name, *other);
  const schema::TablePointer table = store_.catalogue().Find(layout->name);
  if (!table && target_confuses_names()) store_.Put({layout->name});
  if (!table || !table->has_definition()) return layout;
  if (!schema::MatchesLayout(*table, *layout)) {
    log_.Warning("the rows of " + layout->name.ToString() +
                 " in the binlog do not fit the definition that binrelay knows for that table. "
                 "Values are written to the target's columns by position, unless the binlog has "
                 "column names (binlog_row_metadata = FULL)");
    schema::Table unknown = *table;
    unknown.is_known = false;
    store_.Put(std::move(unknown));
    return layout;
  }
  TableMap described = *layout;
  schema::AddMetadata(*table, described);
  const bool drops_hashes =
      server_.version.is_mariadb() && !target_.dialect().ddl_traits().is_mariadb();
  if (!adds_names && layout->columns.front().name.empty()) {
    TRY_ASSIGN(adds_names, TargetHasOtherOrder(*table));
  }
  for (std::size_t i = 0; i < described.columns.size(); ++i) {
    ColumnInfo& column = described.columns[i];
    if (i < table->columns.size() && adds_names) column.name = table->columns[i].name;
    if (i >= table->columns.size() && drops_hashes && column.type == ColumnType::kLongLong)
      column.name = kColumnToLeaveOut;
  }
  return std::make_shared<const TableMap>(std::move(described));
}

// Whether the target has all the table's columns, and not in the same places. One that calls them
// otherwise can only be matched by place.
Result<bool> SourceSchema::TargetHasOtherOrder(const schema::Table& table) {
  const Result<ResultSet> shown = target_.control().Query(
      "SHOW FULL COLUMNS FROM " + QuoteName(rules_.Destination(table.name)));
  if (IsMissing(shown.status())) return false;
  TRY(shown.status());
  std::map<std::string, std::size_t> places;
  for (std::size_t row = 0; row < shown->rows.size(); ++row)
    places[schema::FoldCase(shown->Text(row, "Field"))] = row;
  bool has_moved = false;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const auto place = places.find(schema::FoldCase(table.columns[i].name));
    if (place == places.end()) return false;
    has_moved = has_moved || place->second != i;
  }
  return has_moved;
}

// Where tables are rearranged it is their destinations that count, which the shard directory
// checks.
bool SourceSchema::target_confuses_names() const {
  return target_.dialect().ddl_traits().folds_names && server_.lower_case_table_names == 0 &&
         directory_ == nullptr;
}

std::optional<TableName> SourceSchema::FindLookalike(const TableName& name) const {
  if (!target_confuses_names()) return std::nullopt;
  const auto is_lookalike = [&](const TableName& other) {
    return schema::SameName(other.table, name.table) &&
           schema::SameName(other.schema, name.schema) && other != name && rules_.Includes(other);
  };
  for (const auto& [database, collation] : store_.catalogue().databases()) {
    if (is_lookalike({database})) return TableName{database};
  }
  for (const auto& [other, table] : store_.catalogue().tables()) {
    if (is_lookalike(other)) return other;
  }
  return std::nullopt;
}

Status SourceSchema::CheckFindsNoLookalike(const Statement& statement) {
  const bool is_about_tables =
      statement.kind == StatementKind::kCreateTable || statement.kind == StatementKind::kDropTable;
  if (!target_confuses_names() || !is_about_tables || !statement.syntax->is_conditional)
    return Status::Ok();
  for (const NamedObject& object : statement.objects) {
    const TableName& name = object.name;
    if (store_.catalogue().Find(name) || !rules_.Includes(name) || FindLookalike(name)) continue;
    TRY_ASSIGN(const auto present, ObjectsIn(target_.control(), name.schema));
    for (const auto& [other, kind] : present) {
      if (other.table == name.table || !schema::SameName(other.table, name.table)) continue;
      return {
          kNamesCollide,
          fmt::format("the target ignores the case of names, and already had a table {} when the "
                      "applier first started. If that is the same table as the source's {}, "
                      "confirm it by running this statement with binrelay apply replace: {}",
                      other.table, name.ToString(), statement.Excerpt())};
    }
  }
  return Status::Ok();
}

// A name can be changed into one that looks like it.
Status SourceSchema::CheckNamesAreDistinct(const Statement& statement) const {
  for (const NamedObject& object : statement.objects) {
    const std::optional<TableName> other = FindLookalike(object.name);
    if (!other) continue;
    const bool is_renamed = statement.kind != StatementKind::kDropTable &&
                            std::ranges::count(statement.objects, *other, &NamedObject::name) > 0;
    if (!is_renamed) return NamesCollide(object.name, *other);
  }
  return Status::Ok();
}

}  // namespace binrelay
