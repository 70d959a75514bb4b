
#include "apply/schema/names.h"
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

Status CheckConstraintsExist(const TableBuilder& builder) {
  using enum DropClause::What;
  const Table& before = builder.before;
  const bool keeps_foreign_keys = IsAmong(before.engine, "innodb ndb ndbcluster");
  for (const DropClause& drop : builder.syntax.drops) {
    const bool is_foreign = FindNamed(before.foreign_keys, drop.name) != nullptr;
    const bool is_check = FindNamed(before.checks, drop.name) != nullptr;
    const bool is_found = drop.what == kForeignKey ? is_foreign || !keeps_foreign_keys
                          : drop.what == kCheck    ? is_check
                          : drop.what == kConstraint
                              ? is_foreign || is_check || FindNamed(before.indexes, drop.name)
                              : true;
    if (!is_found && !drop.is_conditional) return Mismatch("constraint", drop.name);
  }
  return Status::Ok();
}

// One that is about a single column goes with it.
void KeepChecks(TableBuilder& builder) {
  std::vector<Check>& checks = builder.table.checks;
  std::erase_if(checks, [&builder](const Check& check) {
    const std::vector<std::string> columns = check.condition.Columns();
    return builder.Drops(DropClause::What::kCheck, check.name) ||
           builder.Drops(DropClause::What::kConstraint, check.name) ||
           (!columns.empty() && std::ranges::all_of(columns, [&builder](const std::string& column) {
             return builder.Drops(DropClause::What::kColumn, column);
           }));
  });
  for (Check& check : checks) {
    check.condition.RenameColumns([&builder](const std::string& name) {
      const std::string now = builder.NameNow(name);
      return now.empty() ? name : now;
    });
    for (const KeyTweak& tweak : builder.syntax.key_tweaks) {
      if (tweak.is_enforced && SameName(tweak.name, check.name))
        check.is_enforced = *tweak.is_enforced;
    }
  }
}

}  // namespace

// Other engines parse a foreign key, make its index, and forget it.
Status BuildForeignKeys(TableBuilder& builder) {
  TRY(CheckConstraintsExist(builder));
  Table& table = builder.table;
  std::erase_if(table.foreign_keys, [&builder](const ForeignKey& key) {
    return builder.Drops(DropClause::What::kForeignKey, key.name) ||
           (builder.Drops(DropClause::What::kConstraint, key.name) &&
            !FindNamed(builder.before.checks, key.name));
  });
  for (ForeignKey& key : table.foreign_keys) {
    FollowRenames(key.columns, builder);
    if (key.parent == table.name) FollowRenames(key.parent_columns, builder);
  }
  const std::string stem = table.name.table + "_ibfk_";
  std::uint64_t number = HighestNumber(builder.before.foreign_keys, stem);
  for (const KeyClause& clause : builder.syntax.keys) {
    if (!clause.foreign_key || !TakesEffect(clause, builder)) continue;
    if (!IsAmong(table.engine, "innodb ndb ndbcluster")) continue;
    ForeignKey key = *clause.foreign_key;
    key.name = clause.constraint_name;
    if (key.name.empty() && builder.server.is_mariadb()) key.name = clause.index.name;
    if (key.name.empty()) key.name = stem + std::to_string(++number);
    if (FindNamed(table.foreign_keys, key.name)) return Mismatch("constraint", key.name);
    Respell(key.columns, table);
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
  for (const CheckClause& clause : builder.syntax.checks) {
    if (is_mariadb && !clause.of_column.empty()) continue;
    if (!clause.check.name.empty() && FindNamed(checks, clause.check.name)) {
      if (clause.is_conditional) continue;
      return Mismatch("constraint", clause.check.name);
    }
    checks.push_back(clause.check);
    BindToColumns(checks.back().condition, builder.table);
  }
  for (Check& check : checks) {
    while (check.name.empty()) {
      std::string name = stem + std::to_string(++number);
      if (!FindNamed(checks, name)) check.name = std::move(name);
    }
  }
  return Status::Ok();
}

}  // namespace binrelay::schema
