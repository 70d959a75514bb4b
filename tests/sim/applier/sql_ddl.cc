// CREATE, ALTER, RENAME, TRUNCATE and DROP.

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "tests/sim/applier/sql.h"

namespace binrelay::test {
namespace {

// It edits a copy, so that a statement takes effect whole or not at all.
class DdlStatement {
 public:
  explicit DdlStatement(SqlRequest request)
      : request_(request), in_(request.in), contents_(request.database.committed()) {}

  Status Run() {
    TRY(Edit());
    TRY(in_.Finish());
    return request_.database.Redefine(request_.session, names_, std::move(contents_));
  }

 private:
  Status Edit() {
    if (in_.Accept("CREATE DATABASE")) return CreateDatabase();
    if (in_.Accept("CREATE TABLE")) return CreateTable();
    if (in_.Accept("RENAME TABLE")) return RenameTables();
    if (in_.Accept("DROP TABLE")) return DropTable();
    const bool truncates = in_.Accept("TRUNCATE TABLE");
    if (!truncates) in_.Expect("ALTER TABLE");
    const TableName name = NextTable();
    if (!contents_.tables.contains(name)) return NoSuchTable(name);
    if (!truncates) return Alter(contents_.tables[name]);
    contents_.tables[name].rows.clear();
    return Status::Ok();
  }

  Status CreateDatabase() {
    const bool is_conditional = in_.Accept("IF NOT EXISTS");
    const bool is_new = contents_.databases.insert(in_.Name()).second;
    SkipOptions();
    return is_new || is_conditional ? Status::Ok() : Status::Server(1007, "The database exists");
  }

  Status CreateTable() {
    const bool is_conditional = in_.Accept("IF NOT EXISTS");
    const TableName name = NextTable();
    ModelTable table;
    in_.Expect("(");
    do {
      if (in_.Accept("PRIMARY KEY")) {
        table.keys.push_back({"PRIMARY", in_.Names()});
      } else if (in_.Accept("UNIQUE KEY")) {
        table.keys.push_back({in_.Name(), in_.Names()});
      } else {
        const ModelColumn& column = table.columns.emplace_back(ReadColumn());
        if (in_.Accept("PRIMARY KEY")) table.keys.push_back({"PRIMARY", {column.name}});
      }
    } while (in_.Accept(","));
    in_.Expect(")");
    SkipOptions();
    if (is_conditional && contents_.tables.contains(name)) return Status::Ok();
    return Place(name, std::move(table));
  }

  Status RenameTables() {
    do {
      const TableName from = NextTable();
      in_.Expect("TO");
      auto moved = contents_.tables.extract(from);
      if (!moved) return NoSuchTable(from);
      TRY(Place(NextTable(), std::move(moved.mapped())));
    } while (in_.Accept(","));
    return Status::Ok();
  }

  Status DropTable() {
    const bool is_conditional = in_.Accept("IF EXISTS");
    const bool was_there = contents_.tables.erase(NextTable()) > 0;
    return was_there || is_conditional ? Status::Ok() : Status::Server(1051, "Unknown table");
  }

  // Columns get their new names all at once, so two can trade them.
  Status Alter(ModelTable& table) {
    std::map<std::string, std::string> new_names;
    do {
      if (in_.Accept("ADD COLUMN")) {
        TRY(AddColumn(table));
      } else if (in_.Accept("DROP COLUMN")) {
        TRY_ASSIGN(const std::size_t index, table.Find(in_.Name()));
        const auto at = static_cast<std::ptrdiff_t>(index);
        table.columns.erase(table.columns.begin() + at);
        for (auto& [id, row] : table.rows) row.erase(row.begin() + at);
      } else {
        const bool restates = in_.Accept("CHANGE COLUMN");
        if (!restates) in_.Expect("RENAME COLUMN");
        const std::string old_name = in_.Name();
        TRY(table.Find(old_name));
        if (!restates) in_.Expect("TO");
        new_names[old_name] = restates ? ReadColumn().name : in_.Name();
      }
    } while (in_.Accept(","));
    const auto rename = [&new_names](std::string& name) {
      if (new_names.contains(name)) name = new_names[name];
    };
    for (ModelColumn& column : table.columns) rename(column.name);
    for (ModelKey& key : table.keys) std::ranges::for_each(key.columns, rename);
    return Status::Ok();
  }

  Status AddColumn(ModelTable& table) {
    const ModelColumn column = ReadColumn();
    if (table.Find(column.name).ok()) return Status::Server(1060, "Duplicate column name");
    const auto at = static_cast<std::ptrdiff_t>(in_.Accept("FIRST")   ? 0
                                                : in_.Accept("AFTER") ? in_.ColumnOf(table) + 1
                                                                      : table.columns.size());
    table.columns.insert(table.columns.begin() + at, column);
    for (auto& [id, row] : table.rows) row.insert(row.begin() + at, column.initial);
    return Status::Ok();
  }

  ModelColumn ReadColumn() {
    ModelColumn column{in_.Name(), ToLower(in_.Name())};
    if (in_.Accept("(")) {
      column.type += "(" + in_.Next().text + ")";
      in_.Expect(")");
    }
    if (in_.Accept("UNSIGNED")) column.type += " unsigned";
    SkipOptions();
    column.nullable = in_.Accept("NULL") || !in_.Accept("NOT NULL");
    if (in_.Accept("DEFAULT")) column.initial = in_.Constant();
    return column;
  }

  void SkipOptions() {
    while (in_.Accept("ENGINE =") || in_.Accept("DEFAULT CHARACTER SET") ||
           in_.Accept("CHARACTER SET") || in_.Accept("COLLATE"))
      in_.Name();
  }

  TableName NextTable() { return names_.emplace_back(in_.Table()); }

  Status Place(const TableName& name, ModelTable table) {
    if (!contents_.databases.contains(name.schema)) return Status::Server(1049, "Unknown database");
    const bool is_new = contents_.tables.emplace(name, std::move(table)).second;
    return is_new ? Status::Ok() : Status::Server(1050, "Table " + name.ToString() + " exists");
  }

  SqlRequest request_;
  SqlReader& in_;
  ModelContents contents_;
  std::vector<TableName> names_;
};

}  // namespace

Status ExecuteDdl(SqlRequest request) { return DdlStatement(request).Run(); }

}  // namespace binrelay::test
