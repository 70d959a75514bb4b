#include "apply/schema/rules/builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/reasons.h"
#include "base/text.h"
#include "base/wording.h"

namespace binrelay::schema {
namespace {

// Without NO_ENGINE_SUBSTITUTION a server takes the name of an engine that it lacks for none.
void SetEngine(TableBuilder& builder, const std::string& written) {
  constexpr std::string_view kCommonEngines =
      "innodb myisam memory csv archive blackhole mrg_myisam federated rocksdb tokudb";
  const std::string_view own_engines =
      builder.server.is_mariadb() ? "aria s3 spider connect columnstore sphinx mroonga oqgraph"
                                  : "ndb ndbcluster";
  std::string engine = ToLower(written);
  if (engine == "heap") engine = "memory";
  if (engine == "innobase") engine = "innodb";
  if (engine == "merge") engine = "mrg_myisam";
  if (engine == "maria") engine = "aria";
  if (builder.has_mode(sql_mode::kNoEngineSubstitution) || IsAmong(engine, kCommonEngines) ||
      IsAmong(engine, own_engines)) {
    builder.table.engine = engine;
  }
}

void SetOptions(TableBuilder& builder) {
  Table& table = builder.table;
  for (const OptionClause& option : builder.syntax.options) {
    const bool is_reset = IsAmong(option.value, "DEFAULT ''") ||
                          (option.value == "0" &&
                           !IsAmong(option.name, "STATS_PERSISTENT STATS_AUTO_RECALC PACK_KEYS"));
    if (option.name == "ENGINE") {
      SetEngine(builder, option.value);
    } else if (is_reset ||
               option.name == "AUTO_INCREMENT") {  // The counter is no part of the definition.
      table.options.erase(option.name);
    } else {
      table.options[option.name] =
          option.name == "ROW_FORMAT" ? ToUpper(option.value) : option.value;
    }
  }
  table.has_lacked_rollback = table.has_lacked_rollback || LacksRollback(table.engine);
  if (!builder.syntax.hints.empty()) table.hints = builder.syntax.hints;
}

// For CONVERT TO CHARACTER SET DEFAULT, MySQL goes by the session's database and not the table's.
Status SetConvertedCollation(TableBuilder& builder) {
  const StatementEvent& session = builder.statement.event;
  const bool is_of_session =
      !builder.server.is_mariadb() && builder.syntax.convert_to->charset == "default";
  const std::string inherited =
      builder.collation_of_database(is_of_session ? session.database : builder.table.name.schema);
  builder.converted_collation =
      ResolveCollation(*builder.syntax.convert_to, inherited, session, builder.server);
  if (!CharsetOf(builder.converted_collation).empty()) return Status::Ok();
  return {kDdlOutcomeUnknown, "the character set that DEFAULT stands for is not known"};
}

Status SetCollation(TableBuilder& builder) {
  const CharsetClause& clause = builder.syntax.default_charset;
  std::string& collation = builder.table.collation;
  if (builder.syntax.convert_to) {
    TRY(SetConvertedCollation(builder));
    collation = builder.converted_collation;
  }
  collation = ResolveDefaultCollation(clause, collation,
                                      builder.collation_of_database(builder.table.name.schema),
                                      builder.statement.event, builder.server);
  if (!CharsetOf(collation).empty()) return Status::Ok();
  return Status::NotFound("the default collation of the database " + builder.table.name.schema +
                          " is not known");
}

// MariaDB then leaves the definition alone, even the keys that it hashes only on request.
bool ConditionsLeaveNothing(const TableBuilder& builder) {
  const Syntax& syntax = builder.syntax;
  const auto are_conditional = [](const auto&... lists) {
    return (std::ranges::all_of(lists, [](const auto& each) { return each.is_conditional; }) &&
            ...);
  };
  if (!builder.server.is_mariadb() || builder.statement.kind == StatementKind::kCreateTable ||
      syntax.asks_for_copy || syntax.asks_for_rebuild || !syntax.options.empty() ||
      !are_conditional(syntax.columns, syntax.column_tweaks, syntax.keys, syntax.key_tweaks,
                       syntax.checks, syntax.drops)) {
    return false;
  }
  Table same = builder.table;
  for (Index& index : same.indexes) {
    const Index* const old = FindNamed(builder.before.indexes, index.name);
    index.is_hashed = old != nullptr && old->is_hashed;
  }
  return same == builder.before;
}

}  // namespace

bool TableBuilder::Drops(DropClause::What what, std::string_view name) const {
  return drops.contains({what, FoldCase(name)});
}

bool TableBuilder::Redefines() const {
  return statement.kind == StatementKind::kCreateTable || syntax.asks_for_copy ||
         syntax.asks_for_rebuild || syntax.convert_to || syntax.partitioning ||
         !syntax.default_charset.empty() || !syntax.columns.empty() ||
         !syntax.column_tweaks.empty() || !syntax.keys.empty() || !syntax.key_tweaks.empty() ||
         !syntax.checks.empty() || !syntax.drops.empty() ||
         (!syntax.options.empty() && !syntax.partition_change);
}

bool TableBuilder::MayCopy() const {
  const auto drop_may = [this](const DropClause& drop) {
    const Index* const index = FindNamed(before.indexes, drop.name);
    return drop.what == DropClause::What::kColumn || (index != nullptr && index->is_unique());
  };
  const auto key_may = [this](const KeyClause& key) {
    return key.foreign_key ? statement.event.checks_foreign_keys
                           : key.index.kind != Index::Kind::kPlain;
  };
  const bool is_hard_to_alter = std::ranges::any_of(before.indexes, &Index::is_hashed) ||
                                std::ranges::any_of(before.columns, &Column::is_generated);
  return Redefines() &&
         (is_hard_to_alter || syntax.asks_for_copy || syntax.asks_for_rebuild ||
          syntax.ignores_errors || syntax.convert_to || syntax.partitioning ||
          !syntax.columns.empty() || !syntax.checks.empty() || !syntax.options.empty() ||
          std::ranges::any_of(syntax.drops, drop_may) || std::ranges::any_of(syntax.keys, key_may));
}

const Column* TableBuilder::FindColumn(std::string_view name) const {
  const auto found = positions.find(FoldCase(name));
  return found == positions.end() ? nullptr : &table.columns[found->second];
}

std::string TableBuilder::NameNow(std::string_view column) const {
  const auto found = new_positions.find(FoldCase(column));
  return found == new_positions.end() ? "" : table.columns[found->second].name;
}

void TableBuilder::Bind(Expression& expression) const {
  expression.Bind([this](std::string_view name) {
    const Column* const column = FindColumn(name);
    return column == nullptr ? nullptr : &column->name;
  });
}

void TableBuilder::Rebind(Expression& expression) const {
  expression.RenameColumns([this](const std::string& name) {
    const std::string now = NameNow(name);
    const Column* const column = FindColumn(now.empty() ? name : now);
    return column == nullptr ? name : column->name;
  });
}

Status Mismatch(std::string_view what, std::string_view name) {
  return Status::NotFound(
      fmt::format("the {} {} does not fit the table definition that binrelay knows", what, name));
}

Status UnknownClause(const Syntax& syntax) {
  return Status::NotFound("binrelay does not know the clause " +
                          Abbreviate(syntax.opaque.front(), 1000));
}

std::string ResolveCollation(const CharsetClause& clause, const std::string& inherited,
                             const StatementEvent& session, ServerVersion server) {
  const bool names_charset = !clause.charset.empty() && clause.charset != "default";
  const std::string charset = names_charset ? clause.charset : std::string(CharsetOf(inherited));
  // MariaDB's newer collations may leave out their character set.
  if (clause.collation.starts_with("uca1400")) return charset + "_" + clause.collation;
  if (!clause.collation.empty() && clause.collation != "default") return clause.collation;
  if (clause.is_binary && !names_charset && inherited.ends_with("_nopad_bin")) return inherited;
  if (clause.is_binary) return BinaryCollationOf(charset);
  // In MariaDB, CHARACTER SET DEFAULT does not bring the collation along.
  const bool inherits = clause.charset.empty() || (!names_charset && !server.IsMariaDb(100900));
  if (inherited.empty() ? !names_charset : inherits && clause.collation.empty()) return inherited;
  if (charset == "utf8mb4" && session.utf8mb4_default_collation) {
    return CollationWithId(*session.utf8mb4_default_collation);
  }
  if (const auto& chosen = session.charset_collations) {
    return DefaultCollationOf(charset, *chosen, server);
  }
  return DefaultCollationOf(charset, server);
}

std::string ResolveDefaultCollation(CharsetClause clause, const std::string& current,
                                    const std::string& inherited, const StatementEvent& session,
                                    ServerVersion server) {
  // In MySQL 5.7 each of the two clauses undoes the other.
  if (!server.is_mariadb() && !server.IsMySql(80000)) {
    if (clause.charset_is_last) clause.collation.clear();
    if (clause.collation == "default") clause = {"default"};
  }
  const bool inherits = current.empty() || clause.charset == "default";
  return ResolveCollation(clause, inherits ? inherited : current, session, server);
}

Status BuildTable(TableBuilder& builder) {
  SetOptions(builder);
  TRY(builder.statement.event.RequireKnown(SessionDoubt::kDefinitions));
  if (!builder.syntax.opaque.empty()) return UnknownClause(builder.syntax);
  TRY(SetCollation(builder));
  for (const DropClause& drop : builder.syntax.drops) {
    builder.drops.emplace(drop.what, FoldCase(drop.name));
  }
  for (const auto step :
       {BuildColumns, BuildIndexes, BuildForeignKeys, BuildChecks, BuildPartitions}) {
    TRY(step(builder));
  }
  if (ConditionsLeaveNothing(builder)) builder.table = builder.before;
  return Status::Ok();
}

}  // namespace binrelay::schema
