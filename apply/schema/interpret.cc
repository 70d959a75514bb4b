#include "apply/schema/interpret.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/reasons.h"
#include "apply/schema/rules/builder.h"
#include "base/text.h"

namespace binrelay::schema {
namespace {

ColumnOrigins SameColumns(const Table& table) {
  ColumnOrigins origins;
  for (std::size_t i = 0; i < table.columns.size(); ++i) origins.emplace_back(i);
  return origins;
}

class Interpreter {
  using enum StatementKind;

 public:
  Interpreter(const Statement& statement, const Catalogue& catalogue, const ServerRules& rules)
      : statement_(statement),
        syntax_(*statement.syntax),
        catalogue_(catalogue),
        rules_(rules),
        server_(rules.VersionFor(statement)) {}

  SchemaChange Run() {
    const std::vector<NamedObject>& objects = statement_.objects;
    const StatementKind kind = statement_.kind;
    if (kind == kCreateDatabase || kind == kAlterDatabase) DefineDatabase(objects[0].name.schema);
    if (kind == kDropDatabase) DropDatabase(objects[0].name.schema);
    if (kind == kCreateTable) Create(objects[0].name);
    // CREATE OR REPLACE TABLE ... SELECT, logged as a statement.
    if (kind == kRows && syntax_.or_replace && !objects.empty())
      Forget(FindOrUnknown(objects[0].name));
    if (kind == kAlterTable || kind == kCreateIndex || kind == kDropIndex) Alter(objects[0].name);
    if (kind == kCreateView || kind == kAlterView) {
      Record({Find(objects[0].name), Share({objects[0].name, Table::Kind::kView, true})});
    }
    for (std::size_t i = 0; i < objects.size(); ++i) {
      if (kind == kDropTable || kind == kDropView) Drop(objects[i].name, kind == kDropView);
      if (kind == kRenameTable && i % 2 == 1) Rename(objects[i - 1].name, objects[i].name);
    }
    return std::move(change_);
  }

 private:
  static TablePointer Share(Table table) { return std::make_shared<const Table>(std::move(table)); }

  // As the statement has left it so far.
  TablePointer Find(const TableName& name) const {
    const auto found = changed_.find(name);
    return found == changed_.end() ? catalogue_.Find(name) : found->second;
  }
  TablePointer FindOrUnknown(const TableName& name) const {
    const TablePointer table = Find(name);
    return table ? table : Share({name});
  }

  void Record(TableChange change) {
    if (change.before) changed_[change.before->name] = nullptr;
    if (change.after) changed_[change.after->name] = change.after;
    if (change.after && children_) NoteParents(*change.after);
    change_.tables.push_back(std::move(change));
  }

  static Table AsUnknown(Table table) {
    table.is_known = false;
    return table;
  }
  void Forget(const TablePointer& table) { Record({table, Share(AsUnknown(*table)), {}, true}); }

  std::string DatabaseCollation(const std::string& name) const {
    const std::string* const collation = catalogue_.CollationOf(name);
    return collation == nullptr ? "" : *collation;
  }

  void DefineDatabase(const std::string& name) {
    const bool is_there = catalogue_.CollationOf(name) != nullptr;
    const bool creates = statement_.kind == kCreateDatabase;
    if (creates && is_there && syntax_.is_conditional) return;
    if (creates && syntax_.or_replace) DropDatabase(name);
    const CharsetClause& clause = syntax_.default_charset;
    const std::string current = creates ? "" : DatabaseCollation(name);
    const bool is_known = creates || !current.empty() || !clause.charset.empty();
    const std::string of_server =
        is_known ? CollationWithId(statement_.event.server_collation, server_) : "";
    change_.database = {
        name, ResolveDefaultCollation(clause, current, of_server, statement_.event, server_)};
    change_.doubt = statement_.event.RequireKnown(SessionDoubt::kDefinitions);
    if (!change_.doubt.ok()) change_.database->collation = "";
    if (syntax_.opaque.empty()) return;
    change_.doubt = UnknownClause(syntax_);
    const std::string unread = ToLower(syntax_.opaque[0]);
    if (Contains(unread, "char") || Contains(unread, "collate")) change_.database->collation = "";
  }

  void DropDatabase(const std::string& name) {
    const auto& tables = catalogue_.tables();
    for (auto at = tables.lower_bound({name}); at != tables.end() && at->first.schema == name;
         ++at) {
      Record({at->second});
    }
    change_.database = {name};
  }

  void Create(const TableName& name) {
    if (syntax_.is_conditional && Find(name)) return;
    if (syntax_.or_replace) Record({FindOrUnknown(name)});
    if (statement_.event.error != 0) return;  // It got as far as the drop.
    if (syntax_.is_sequence) return Record({nullptr, Share({name, Table::Kind::kSequence, true})});
    if (syntax_.like) return Record({nullptr, Share(Like(*FindOrUnknown(*syntax_.like), name))});
    const Table nothing{.name = name, .is_known = true, .engine = rules_.default_engine};
    TableChange change = Build(nothing);
    change.before = nullptr;
    Record(std::move(change));
  }

  // The copy has no foreign keys, and MySQL numbers its checks anew.
  Table Like(Table table, const TableName& name) {
    if (!table.is_known) change_.doubt = Unknown(table.name);
    if (!syntax_.opaque.empty()) change_.doubt = UnknownClause(syntax_);
    table.is_known = change_.doubt.ok();
    table.has_lacked_rollback =
        table.is_known ? LacksRollback(table.engine) : table.has_lacked_rollback;
    table.name = name;
    table.foreign_keys.clear();
    table.options.erase("DATA DIRECTORY");
    table.options.erase("INDEX DIRECTORY");

    if (!table.has_definition()) return table;
    if (server_.is_mariadb()) return *Build(table).after;  // It hashes only the keys that need it.
    std::ranges::sort(table.checks, {}, [](const Check& check) { return FoldCase(check.name); });
    for (std::size_t i = 0; i < table.checks.size(); ++i) {
      table.checks[i].name = name.table + "_chk_" + std::to_string(i + 1);
    }
    return table;
  }

  static Status Unknown(const TableName& name) {
    return Status::NotFound("the definition of " + name.ToString() + " is not known");
  }

  TableChange Build(const Table& before) {
    TableBuilder builder{statement_,
                         syntax_,
                         server_,
                         before,
                         [this](const TableName& name) { return Find(name); },
                         [this](const std::string& name) { return DatabaseCollation(name); },
                         before};
    const Status built = BuildTable(builder);
    change_.doubt = before.is_known ? built : Unknown(before.name);
    if (syntax_.new_name && syntax_.new_name != before.name && !server_.IsMySql(80000) &&
        builder.MayCopy()) {
      DoubtForeignKeys(builder.table);
    }
    if (change_.doubt.ok()) {
      return {nullptr, Share(std::move(builder.table)), std::move(builder.origins)};
    }
    Table lost = AsUnknown(before);
    lost.engine = builder.table.engine;
    lost.has_lacked_rollback = builder.table.has_lacked_rollback;
    return {nullptr, Share(std::move(lost))};
  }

  // A server that both copies and renames a table leaves the foreign keys with the old name.
  void DoubtForeignKeys(const Table& table) {
    const std::vector<TablePointer> children = ChildrenOf(table.name);
    if (children.empty() && table.foreign_keys.empty()) return;
    change_.doubt = {kDdlOutcomeUnknown,
                     "an ALTER TABLE that both changes and renames " + table.name.ToString() +
                         " may have lost that table's foreign keys, and those that refer to it"};
    for (const TablePointer& child : children) {
      if (child->name != table.name) lost_children_.push_back(child->name);
    }
  }

  void Alter(const TableName& name) {
    const TablePointer before = Find(name);
    if (!before && syntax_.is_conditional) {  // It may not be there.
      change_.doubt = Unknown(name);
      return;
    }
    if (syntax_.is_sequence) return;
    // This is logged even if there is no such table.
    const std::optional<PartitionClause>& partitions = syntax_.partition_change;
    if (!before && partitions && partitions->verb == PartitionClause::Verb::kMaintain) return;
    TableChange change{FindOrUnknown(name)};
    if (change.before->kind == Table::Kind::kTable) {
      change = Build(*change.before);
      change.before = FindOrUnknown(name);
    } else {
      change.after = change.before;
    }
    if (syntax_.new_name) change.after = Share(Renamed(*change.after, *syntax_.new_name, server_));
    Record(change);
    UpdateChildren(change);
    for (const TableName& child : lost_children_) Forget(FindOrUnknown(child));
    // What an opaque clause does to another table is not known either.
    for (const NamedObject& other : statement_.objects) {
      if (change_.doubt.ok() || other.name == name || other.name == change.after->name) continue;
      if (const TablePointer known = Find(other.name); known && !syntax_.opaque.empty())
        Record({known, nullptr, {}, true});
    }
  }

  void Drop(const TableName& name, bool is_view) {
    const TablePointer table = FindOrUnknown(name);
    const bool is_other_kind = table->is_known && (table->kind == Table::Kind::kView) != is_view;
    if (is_other_kind && syntax_.is_conditional) return;
    // MySQL 5.7 logs all the names even if a foreign key has kept some of the tables.
    constexpr std::uint16_t kNoSuchTable = 1051;
    const std::uint16_t error = statement_.event.error;
    if (error == 0 || error == kNoSuchTable || server_.is_mariadb()) return Record({table});
    change_.doubt = {kDdlOutcomeUnknown,
                     "the DROP failed on the source after it had dropped some of its tables"};
    Forget(table);
  }

  void Rename(const TableName& from, const TableName& to) {
    if (syntax_.is_conditional && !Find(from)) return;
    const TablePointer before = FindOrUnknown(from);
    const TableChange change{before, Share(Renamed(*before, to, server_)), SameColumns(*before)};
    Record(change);
    UpdateChildren(change);
  }

  // Foreign keys follow their parent and its columns when those are renamed. The clauses tell, so
  // the parent need not be known.
  void UpdateChildren(const TableChange& parent) {
    std::map<std::string, std::string> new_names;
    for (const ColumnClause& clause : syntax_.columns) {
      if (clause.replaces.empty() || clause.replaces == clause.column.name) continue;
      new_names[FoldCase(clause.replaces)] = clause.column.name;
    }
    for (const ColumnTweak& tweak : syntax_.column_tweaks) {
      if (tweak.new_name) new_names[FoldCase(tweak.name)] = *tweak.new_name;
    }
    if (new_names.empty() && parent.before->name == parent.after->name) return;
    // Outside MySQL 8 it is InnoDB that does this, and only for what can be a parent.
    const Table& was = *parent.before;
    const bool can_be_parent =
        !was.is_known || (was.engine == "innodb" && was.partitioning.empty());
    if (!can_be_parent && !server_.IsMySql(80000)) return;
    for (const TablePointer& child : ChildrenOf(parent.before->name)) {
      if (child == parent.after) continue;
      Table updated = *child;
      for (ForeignKey& key : updated.foreign_keys) {
        if (key.parent != parent.before->name) continue;
        key.parent = parent.after->name;
        for (std::string& column : key.parent_columns) {
          if (const auto found = new_names.find(FoldCase(column)); found != new_names.end())
            column = found->second;
        }
      }
      Record({child, Share(std::move(updated)), SameColumns(*child), true});
    }
  }

  void NoteParents(const Table& child) {
    for (const ForeignKey& key : child.foreign_keys) (*children_)[key.parent].insert(child.name);
  }

  // The catalogue is searched once, however many tables a statement renames.
  std::vector<TablePointer> ChildrenOf(const TableName& parent) {
    if (!children_) {
      children_.emplace();
      for (const auto& [name, table] : catalogue_.tables()) NoteParents(*table);
      for (const auto& [name, table] : changed_) {
        if (table) NoteParents(*table);
      }
    }
    std::vector<TablePointer> children;
    for (const TableName& name : (*children_)[parent]) {
      const TablePointer table = Find(name);
      if (table && std::ranges::count(table->foreign_keys, parent, &ForeignKey::parent) > 0) {
        children.push_back(table);
      }
    }
    return children;
  }

  const Statement& statement_;
  const Syntax& syntax_;
  const Catalogue& catalogue_;
  const ServerRules& rules_;
  ServerVersion server_;
  std::map<TableName, TablePointer> changed_;
  // By parent. Some may have stopped being its children.
  std::optional<std::map<TableName, std::set<TableName>>> children_;
  std::vector<TableName> lost_children_;
  SchemaChange change_;
};

void FollowTableName(std::string& constraint, const std::string& from, const std::string& to) {
  if (constraint.starts_with(from) && constraint.size() > from.size())
    constraint.replace(0, from.size(), to);
}

}  // namespace

ServerRules ServerRules::Of(const std::function<std::string(std::string_view)>& variable) {
  const std::string engine = ToLower(variable("default_storage_engine"));
  return {ServerVersion::Parse(variable("version")), engine.empty() ? "innodb" : engine,
          static_cast<unsigned>(ParseUnsigned(variable("lower_case_table_names")).value_or(0))};
}

ServerVersion ServerRules::VersionFor(const Statement& statement) const {
  if (statement.event.server_version != 0)
    return {statement.flavor, statement.event.server_version};
  return {statement.flavor, statement.flavor == version.flavor ? version.number : 0};
}

SchemaChange Interpret(const Statement& statement, const Catalogue& catalogue,
                       const ServerRules& rules) {
  return Interpreter(statement, catalogue, rules).Run();
}

Table InterpretDefinition(const Statement& create, const ServerRules& rules) {
  const SchemaChange change = Interpret(create, {}, rules);
  return change.tables.size() == 1 && change.tables[0].after ? *change.tables[0].after : Table();
}

Table Renamed(Table table, const TableName& name, ServerVersion server) {
  const TableName old = std::exchange(table.name, name);
  for (ForeignKey& key : table.foreign_keys) {
    FollowTableName(key.name, old.table + "_ibfk_", name.table + "_ibfk_");
    if (key.parent == old) key.parent = name;
  }
  for (Check& check : table.checks) {
    if (!server.is_mariadb())
      FollowTableName(check.name, old.table + "_chk_", name.table + "_chk_");
  }
  return table;
}

}  // namespace binrelay::schema
