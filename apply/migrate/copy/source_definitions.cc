#include "apply/migrate/copy/source_definitions.h"

#include <algorithm>
#include <set>

#include "apply/migrate/copy/binlog_window.h"
#include "apply/migrate/copy/exact_definition.h"
#include "apply/migrate/import/importer.h"
#include "apply/schema/syntax.h"

namespace binrelay {
namespace {

class DefinitionReader {
 public:
  DefinitionReader(SourceReader& source, const SourceDefinitions::Request& request)
      : source_(source), request_(request) {}

  // A list of tables can lack one whose CREATE is logged already, and SHOW CREATE TABLE waits for
  // that. So the first look at the binlog goes back to the start of its file.
  Result<SourceDefinitions> Run() {
    TRY_ASSIGN(const Bookmark first, source_.ReadEnd());
    TRY(Await(first.position));
    TRY_ASSIGN(StreamStart from, Await({first.position.file}));
    TRY_ASSIGN(const std::vector<SourceObject> objects, source_.ListObjects());
    for (const SourceObject& object : objects) {
      listed_[object.name] = object;
      if (request_.wants(object.name)) stale_.insert(object.name);
    }
    do {
      for (const TableName& name : std::exchange(stale_, {}))
        TRY(ReadOne(name).In(name.ToString()));
      TRY_ASSIGN(const Bookmark end, source_.ReadEnd());
      TRY_ASSIGN(StreamStart to, Await(end.position));
      read_.place = to.place;
      TRY_ASSIGN(read_.position,
                 ReadDdlInWindow(request_.feed, request_.waiter, from, to.place,
                                 request_.server.lower_case_table_names,
                                 [this](const Statement& statement) { NoteChange(statement); }));
      TRY(CheckFailuresHaveCause());
      from = std::move(to);
    } while (!stale_.empty());
    return std::move(read_);
  }

 private:
  Result<StreamStart> Await(const Position& position) const {
    return AwaitStored(request_.feed, request_.waiter, position);
  }

  Status ReadOne(const TableName& name) {
    using Kind = SourceObject::Kind;
    read_.entries.erase(name);
    const auto listed = listed_.find(name);
    Result<Statement> create = Show({name.table.empty() ? Kind::kDatabase : Kind::kTable, name});
    if (IsMissing(create.status())) return Status::Ok();
    if (create.status().code() == Status::Code::kIo) return create.status();
    if (!create.ok() && (listed == listed_.end() || listed->second.kind != Kind::kView)) {
      // What the list does not show, the account may not see.
      if (listed != listed_.end()) failures_[name] = create.status();
      return Status::Ok();
    }
    read_.entries.emplace(
        name, SourceDefinitions::Entry{std::move(create),
                                       listed == listed_.end() ? 0 : listed->second.rows});
    return Status::Ok();
  }

  Result<Statement> Show(const SourceObject& object) {
    TRY_ASSIGN(std::string sql, source_.DefinitionOf(object));
    TRY_ASSIGN(Statement create,
               ImportedStatement(std::move(sql), object.name.schema, source_.flavor()));
    if (create.kind != StatementKind::kCreateTable) return create;
    return MakeDefinitionExact(std::move(create), source_, request_.server, request_.log);
  }

  // A parent's new name, or that of its column, changes its children too.
  void NoteChange(const Statement& statement) {
    if (statement.kind >= StatementKind::kTablespace) return;
    for (const NamedObject& object : statement.objects) {
      const TableName& name = object.name;
      if (request_.wants(name)) stale_.insert(name);
      const bool takes_tables = name.table.empty() && ChangesTables(statement);
      const bool reaches_children = statement.kind == StatementKind::kRenameTable ||
                                    statement.kind == StatementKind::kAlterTable;
      if (!takes_tables && !reaches_children) continue;
      for (const auto& [other, entry] : read_.entries) {
        if (takes_tables ? other.schema == name.schema : IsChildOf(entry, name))
          stale_.insert(other);
      }
    }
  }

  static bool IsChildOf(const SourceDefinitions::Entry& entry, const TableName& parent) {
    return entry.create.ok() &&
           std::ranges::any_of(entry.create->syntax->keys, [&parent](const schema::KeyClause& key) {
             return key.foreign_key && key.foreign_key->parent == parent;
           });
  }

  Status CheckFailuresHaveCause() {
    for (const auto& [name, error] : std::exchange(failures_, {})) {
      if (!stale_.contains(name)) return error.In(name.ToString());
    }
    return Status::Ok();
  }

  SourceReader& source_;
  const SourceDefinitions::Request& request_;
  std::map<TableName, SourceObject> listed_;
  std::set<TableName> stale_;
  std::map<TableName, Status> failures_;
  SourceDefinitions read_;
};

}  // namespace

Result<SourceDefinitions> SourceDefinitions::Read(SourceReader& source, const Request& request) {
  return DefinitionReader(source, request).Run();
}

}  // namespace binrelay
