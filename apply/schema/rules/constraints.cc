
#include <algorithm>
#include <utility>

#include "apply/schema/names.h"
#include "apply/schema/reasons.h"
#include "apply/schema/rules/builder.h"
#include "base/text.h"

namespace binrelay::schema {
namespace {

// The highest n among names such as t_ibfk_n.
template <class Constraint>
std::uint64_t HighestNumber(const std::vector<Constraint>& constraints, const std::string& stem) {
  std::uint64_t highest = 0;
  for (const Constraint& each : constraints) {
    if (!each.name.starts_with(stem)) continue;
    highest = std::max(highest, ParseUnsigned(each.name.substr(stem.size())).value_or(0));
  }
  return highest;
}

void FollowRenames(std::vector<std::string>& columns, const TableBuilder& builder) {
  for (std::string& column : columns) {
    const std::string now = builder.NameNow(column);
    if (!now.empty()) column = now;
  }
}

void Respell(std::vector<std::string>& names, const Table& table) {
  for (std::string& name : names) {
    if (const Column* column = FindNamed(table.columns, name)) name = column->name;
  }
}

// Without a list, MariaDB means columns of the same names, and MySQL the primary key.
Status FindParentColumns(ForeignKey& key, const TableBuilder& builder) {
  const TablePointer other = builder.find_table(key.parent);
  const Table* const parent = key.parent == builder.table.name ? &builder.table : other.get();
  if (key.parent_columns.empty() && builder.server.is_mariadb()) key.parent_columns = key.columns;
  if (key.parent_columns.empty()) {
    const Index* const primary =
        parent && parent->is_known ? FindNamed(parent->indexes, "PRIMARY") : nullptr;
    if (primary == nullptr) return Mismatch("primary key of", key.parent.ToString());
    for (const KeyPart& part : primary->parts) key.parent_columns.push_back(part.column);
  }
  if (parent != nullptr) Respell(key.parent_columns, *parent);
  return Status::Ok();
}

// Outside MySQL 8, InnoDB reads a foreign key in one way when it makes or copies a table, and in
// another when it alters one in place.
Result<ForeignKey> AsUnderstood(const KeyClause& clause, bool may_copy,
                                const TableBuilder& builder) {
  const ServerVersion server = builder.server;
  ForeignKey copied = *clause.foreign_key;
  copied.name = clause.constraint_name;
  if (server.IsMySql(80016)) return copied;
  for (std::string* action : {&copied.on_delete, &copied.on_update}) {
    if (server.is_mariadb() && *action == "SET DEFAULT") action->clear();
  }
  ForeignKey in_place = copied;
  if (!clause.index.name.empty() && (!server.IsMySql(80000) || copied.name.empty())) {
    in_place.name = clause.index.name;
  }
  if (server.IsMySql(80000)) return in_place;
  if (server.is_mariadb() && copied.name.empty()) copied.name = clause.index.name;
  if (clause.says_match && !server.IsMariaDb(100500)) copied.on_delete = copied.on_update = "";

  const bool copies = builder.statement.kind == StatementKind::kCreateTable ||
                      builder.statement.event.checks_foreign_keys || builder.syntax.asks_for_copy;
  if (copies || copied == in_place) return copied;
  if (!may_copy) return in_place;
  return Status(kDdlOutcomeUnknown,
                "the definition of a new foreign key depends on whether the server copied the "
                "table, which the binlog does not say");
}

Status CheckConstraintsExist(const TableBuilder& builder) {
  using enum DropClause::What;
  const Table& before = builder.before;
  const bool keeps_foreign_keys = IsAmong(before.engine, "innodb ndb ndbcluster");
  const bool may_be_ignored = builder.server.is_mariadb() && builder.MayCopy();
  const std::set<std::string> foreign_keys = FoldedNames(before.foreign_keys);
  const std::set<std::string> checks = FoldedNames(before.checks);
  for (const DropClause& drop : builder.syntax.drops) {
    const bool is_foreign = foreign_keys.contains(FoldCase(drop.name));
    const bool is_check = checks.contains(FoldCase(drop.name));
    const bool is_found = drop.what == kForeignKey ? is_foreign || !keeps_foreign_keys
                          : drop.what == kCheck    ? is_check
                          : drop.what == kConstraint
                              ? is_foreign || is_check || FindNamed(before.indexes, drop.name)
                              : true;
    if (!is_found && !drop.is_conditional) return Mismatch("constraint", drop.name);
    if (drop.what == kConstraint && is_foreign && may_be_ignored) {
      return {kDdlOutcomeUnknown, "MariaDB keeps the foreign key " + drop.name +
                                      " in spite of DROP CONSTRAINT if it copies the table"};
    }
  }
  return Status::Ok();
}

// When columns are dropped, so is a check that is about no other. MySQL 8.0 keeps one that is about
// none at all.
void KeepChecks(TableBuilder& builder) {
  const auto is_dropped = [&builder](const std::string& column) {
    return builder.Drops(DropClause::What::kColumn, column);
  };
  // A functional key has hidden columns.
  const auto takes_columns = [&builder](const Index& index) {
    return index.is_functional() && (builder.Drops(DropClause::What::kIndex, index.name) ||
                                     builder.Drops(DropClause::What::kConstraint, index.name));
  };
  const bool drops_any = std::ranges::any_of(builder.before.columns, is_dropped, &Column::name) ||
                         std::ranges::any_of(builder.before.indexes, takes_columns);
  const bool drops_constants =
      drops_any && (builder.server.is_mariadb() || builder.server.IsMySql(80100));
  std::vector<Check>& checks = builder.table.checks;
  std::erase_if(checks, [&](const Check& check) {
    const std::vector<std::string> columns = check.condition.Columns();
    return builder.Drops(DropClause::What::kCheck, check.name) ||
           builder.Drops(DropClause::What::kConstraint, check.name) ||
           (columns.empty() ? drops_constants : std::ranges::all_of(columns, is_dropped));
  });
  std::map<std::string, bool> enforced;
  for (const KeyTweak& tweak : builder.syntax.key_tweaks) {
    if (tweak.is_enforced) enforced[FoldCase(tweak.name)] = *tweak.is_enforced;
  }
  for (Check& check : checks) {
    builder.Rebind(check.condition);
    const auto found = enforced.find(FoldCase(check.name));
    if (found != enforced.end()) check.is_enforced = found->second;
  }
}

}  // namespace

// Other engines parse a foreign key, make its index, and forget it.
Status BuildForeignKeys(TableBuilder& builder) {
  TRY(CheckConstraintsExist(builder));
  Table& table = builder.table;
  const std::set<std::string> checks = FoldedNames(builder.before.checks);
  std::erase_if(table.foreign_keys, [&](const ForeignKey& key) {
    return builder.Drops(DropClause::What::kForeignKey, key.name) ||
           (builder.Drops(DropClause::What::kConstraint, key.name) &&
            !checks.contains(FoldCase(key.name)));
  });
  for (ForeignKey& key : table.foreign_keys) {
    FollowRenames(key.columns, builder);
    if (key.parent == table.name) FollowRenames(key.parent_columns, builder);
  }
  const std::string stem = table.name.table + "_ibfk_";
  // MySQL 5.7 overlooks the earlier ones if the table's file has another name than the table.
  const bool counts_on = builder.server.is_mariadb() || builder.server.IsMySql(80000) ||
                         std::ranges::all_of(table.name.table, [](char c) {
                           return IsLetter(c) || IsDigit(c) || c == '_';
                         });
  std::uint64_t number = counts_on ? HighestNumber(builder.before.foreign_keys, stem) : 0;
  if (!IsAmong(table.engine, "innodb ndb ndbcluster")) return Status::Ok();
  std::set<std::string> names = FoldedNames(table.foreign_keys);
  const bool may_copy = builder.MayCopy();
  for (const KeyClause* clause : EffectiveKeys(builder)) {
    if (!clause->foreign_key) continue;
    TRY_ASSIGN(ForeignKey key, AsUnderstood(*clause, may_copy, builder));
    if (key.name.empty()) key.name = stem + std::to_string(++number);
    if (!names.insert(FoldCase(key.name)).second) return Mismatch("constraint", key.name);
    for (std::string& name : key.columns) {
      if (const Column* column = builder.FindColumn(name)) name = column->name;
    }
    TRY(FindParentColumns(key, builder));
    table.foreign_keys.push_back(std::move(key));
  }
  return Status::Ok();
}

// Before 8.0.16, MySQL parses a CHECK and forgets it.
Status BuildChecks(TableBuilder& builder) {
  const bool is_mariadb = builder.server.is_mariadb();
  if (!is_mariadb && !builder.server.IsMySql(80016)) return Status::Ok();
  KeepChecks(builder);
  std::vector<Check>& checks = builder.table.checks;
  const std::string stem = is_mariadb ? "CONSTRAINT_" : builder.table.name.table + "_chk_";
  std::uint64_t number = is_mariadb ? 0 : HighestNumber(checks, stem);
  std::set<std::string> names = FoldedNames(checks);
  for (const CheckClause& clause : builder.syntax.checks) {
    if (is_mariadb && !clause.of_column.empty()) continue;
    if (!clause.check.name.empty() && !names.insert(FoldCase(clause.check.name)).second) {
      if (clause.is_conditional) continue;
      return Mismatch("constraint", clause.check.name);
    }
    checks.push_back(clause.check);
    builder.Bind(checks.back().condition);
  }
  for (Check& check : checks) {
    while (check.name.empty()) {
      std::string name = stem + std::to_string(++number);
      if (names.insert(FoldCase(name)).second) check.name = std::move(name);
    }
  }
  return Status::Ok();
}

}  // namespace binrelay::schema
