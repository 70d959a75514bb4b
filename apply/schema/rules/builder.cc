#include "apply/schema/rules/builder.h"

#include <fmt/core.h>

#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "base/text.h"

namespace binrelay::schema {
namespace {

// Without NO_ENGINE_SUBSTITUTION a server takes the name of an engine that it lacks for none.
void SetEngine(TableBuilder& builder, const std::string& written) {
  constexpr std::string_view kEnginesOfMySql =
      "innodb myisam memory csv archive blackhole mrg_myisam federated ndb ndbcluster rocksdb "
      "tokudb";
  std::string engine = ToLower(written);
  if (engine == "heap") engine = "memory";
  if (engine == "innobase") engine = "innodb";
  if (engine == "merge") engine = "mrg_myisam";
  if (engine == "maria") engine = "aria";
  if (builder.server.is_mariadb() || builder.has_mode(sql_mode::kNoEngineSubstitution) ||
      IsAmong(engine, kEnginesOfMySql)) {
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

Status SetCollation(TableBuilder& builder, const std::string& of_database) {
  const Syntax& syntax = builder.syntax;
  std::string& collation = builder.table.collation;
  const CharsetClause& clause = syntax.default_charset.empty() && syntax.convert_to
                                    ? *syntax.convert_to
                                    : syntax.default_charset;
  const bool is_of_database = collation.empty() || clause.charset == "default";
  collation = ResolveCollation(clause, is_of_database ? of_database : collation,
                               builder.statement.event, builder.server);
  if (!CharsetOf(collation).empty()) return Status::Ok();
  return Status::NotFound("the default collation of its database is not known");
}

}  // namespace

bool TableBuilder::Drops(DropClause::What what, std::string_view name) const {
  return std::ranges::any_of(syntax.drops, [&](const DropClause& drop) {
    return drop.what == what && SameName(drop.name, name);
  });
}

std::string TableBuilder::NameNow(std::string_view column) const {
  for (std::size_t i = 0; i < origins.size(); ++i) {
    if (origins[i] && SameName(before.columns[*origins[i]].name, column))
      return table.columns[i].name;
  }
  return "";
}

Status Mismatch(std::string_view what, std::string_view name) {
  return Status::NotFound(
      fmt::format("the {} {} does not fit the table as binrelay knows it", what, name));
}

std::string ResolveCollation(const CharsetClause& clause, const std::string& inherited,
                             const StatementEvent& session, ServerVersion server) {
  const bool names_charset = !clause.charset.empty() && clause.charset != "default";
  const std::string charset = names_charset ? clause.charset : std::string(CharsetOf(inherited));
  // MariaDB's newer collations may leave out their character set.
  if (clause.collation.starts_with("uca1400")) return charset + "_" + clause.collation;
  if (!clause.collation.empty() && clause.collation != "default") return clause.collation;
  if (clause.is_binary) return BinaryCollationOf(charset);
  if (!names_charset && clause.collation.empty()) return inherited;
  if (charset == "utf8mb4" && session.utf8mb4_default_collation) {
    return CollationWithId(*session.utf8mb4_default_collation);
  }
  return DefaultCollationOf(charset, server);
}

Status BuildTable(TableBuilder& builder, const std::string& database_collation) {
  SetOptions(builder);
  if (!builder.syntax.opaque.empty()) {
    return Status::NotFound("binrelay does not know the clause " + builder.syntax.opaque.front());
  }
  TRY(SetCollation(builder, database_collation));
  for (const auto step :
       {BuildColumns, BuildIndexes, BuildForeignKeys, BuildChecks, BuildPartitions}) {
    TRY(step(builder));
  }
  return Status::Ok();
}

void BindToColumns(Expression& expression, const Table& table) {
  expression.Bind([&table](std::string_view name) {
    const Column* const column = FindNamed(table.columns, name);
    return column == nullptr ? nullptr : &column->name;
  });
}

}  // namespace binrelay::schema
