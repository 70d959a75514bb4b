#include "apply/schema/print.h"

#include <fmt/core.h>

#include <array>

#include "apply/schema/collations.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay::schema {
namespace {

std::string NowSql(const Column& column) {
  return column.type.scale ? fmt::format("CURRENT_TIMESTAMP({})", *column.type.scale)
                           : "CURRENT_TIMESTAMP";
}

std::string CommentSql(const std::string& comment) {
  return comment.empty() ? "" : " COMMENT " + Quoted(comment);
}

std::string AfterSpace(const std::string& text) { return text.empty() ? "" : " " + text; }

std::string KeyPartSql(const KeyPart& part) {
  std::string sql =
      part.column.empty() ? "(" + part.expression.Sql() + ")" : QuoteName(part.column);
  if (part.prefix > 0) sql += fmt::format("({})", part.prefix);
  return part.is_descending ? sql + " DESC" : sql;
}

std::string SchemeSql(const PartitionScheme& scheme) {
  return fmt::format("PARTITION BY {} ({})", scheme.method, scheme.arguments.Sql());
}

bool AreNumbered(const std::vector<Partition>& partitions) {
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    if (partitions[i] != Partition{"p" + std::to_string(i)}) return false;
  }
  return true;
}

}  // namespace

std::string CollationSql(const std::string& collation) {
  if (collation == "binary") return "CHARACTER SET binary";
  return fmt::format("CHARACTER SET {} COLLATE {}", CharsetOf(collation), collation);
}

std::string DefaultSql(const Column& column) {
  const Default& initial = column.initial;
  if (initial.kind == Default::Kind::kNow) return NowSql(column);
  return initial.kind == Default::Kind::kLiteral ? initial.value.Sql()
                                                 : "(" + initial.value.Sql() + ")";
}

std::string ColumnSql(const Column& column, Flavor flavor) {
  std::string sql = QuoteName(column.name) + " " + column.type.Sql();
  if (column.is_compressed) sql += " COMPRESSED";
  if (!column.collation.empty()) sql += " " + CollationSql(column.collation);
  if (column.is_generated()) {
    sql += fmt::format(" AS ({}) {}", column.generation.Sql(),
                       column.is_stored ? "STORED" : "VIRTUAL");
  }
  if (!column.is_generated() || flavor == Flavor::kMySql)
    sql += column.nullable ? " NULL" : " NOT NULL";
  if (column.srid) sql += fmt::format(" SRID {}", *column.srid);
  if (column.initial.kind != Default::Kind::kNone) sql += " DEFAULT " + DefaultSql(column);
  if (column.updates_itself) sql += " ON UPDATE " + NowSql(column);
  // It brings NOT NULL along, which only a later NULL undoes.
  if (column.auto_increment) sql += column.nullable ? " AUTO_INCREMENT NULL" : " AUTO_INCREMENT";
  if (column.is_invisible) sql += " INVISIBLE";
  sql += AfterSpace(column.hints) + CommentSql(column.comment);
  return column.check.empty() ? sql : sql + " CHECK (" + column.check.Sql() + ")";
}

std::string IndexSql(const Index& index, Flavor flavor) {
  constexpr std::array kWords = {"PRIMARY KEY", "UNIQUE KEY", "KEY", "FULLTEXT KEY", "SPATIAL KEY"};
  std::vector<std::string> parts;
  parts.reserve(index.parts.size());
  for (const KeyPart& part : index.parts) parts.push_back(KeyPartSql(part));
  std::string sql = kWords[static_cast<std::size_t>(index.kind)];
  if (index.kind != Index::Kind::kPrimary) sql += " " + QuoteName(index.name);
  sql += " (" + Join(parts, ", ") + ")";
  if (index.is_hashed || (index.asks_for_hash && flavor == Flavor::kMariaDb)) sql += " USING HASH";
  if (!index.parser.empty()) sql += " WITH PARSER " + QuoteName(index.parser);
  sql += AfterSpace(index.hints) + CommentSql(index.comment);
  if (index.is_invisible) sql += flavor == Flavor::kMariaDb ? " IGNORED" : " INVISIBLE";
  return sql;
}

std::string ForeignKeySql(const ForeignKey& key) {
  std::string sql =
      fmt::format("CONSTRAINT {} FOREIGN KEY ({}) REFERENCES {} ({})", QuoteName(key.name),
                  NameListSql(key.columns), QuoteName(key.parent), NameListSql(key.parent_columns));
  if (!key.on_delete.empty()) sql += " ON DELETE " + key.on_delete;
  if (!key.on_update.empty()) sql += " ON UPDATE " + key.on_update;
  return sql;
}

std::string CheckSql(const Check& check) {
  return fmt::format("CONSTRAINT {} CHECK ({}){}", QuoteName(check.name), check.condition.Sql(),
                     check.is_enforced ? "" : " NOT ENFORCED");
}

std::string PartitionListSql(const std::vector<Partition>& partitions) {
  std::vector<std::string> list;
  for (const Partition& partition : partitions) {
    std::string& sql = list.emplace_back("PARTITION " + QuoteName(partition.name));
    sql += AfterSpace(partition.bounds.Sql()) + CommentSql(partition.comment);
    std::vector<std::string> inner;
    inner.reserve(partition.subpartitions.size());
    for (const std::string& name : partition.subpartitions)
      inner.push_back("SUBPARTITION " + QuoteName(name));
    if (!inner.empty()) sql += " (" + Join(inner, ", ") + ")";
  }
  return "(" + Join(list, ", ") + ")";
}

std::string PartitioningSql(const Partitioning& partitioning) {
  std::string sql = SchemeSql(partitioning.scheme);
  if (AreNumbered(partitioning.partitions))
    return fmt::format("{} PARTITIONS {}", sql, partitioning.partitions.size());
  const PartitionScheme& inner = partitioning.subscheme;
  if (!inner.method.empty()) sql += " SUB" + SchemeSql(inner);
  if (inner.count > 0) sql += fmt::format(" SUBPARTITIONS {}", inner.count);
  return sql + " " + PartitionListSql(partitioning.partitions);
}

std::string NameListSql(const std::vector<std::string>& names) {
  std::string sql;
  for (const std::string& name : names) sql += (sql.empty() ? "" : ", ") + QuoteName(name);
  return sql;
}

std::string TableBodySql(const Table& table, Flavor flavor, const std::string& more_options) {
  std::vector<std::string> lines;
  lines.reserve(table.columns.size() + table.indexes.size());
  for (const Column& column : table.columns) lines.push_back(ColumnSql(column, flavor));
  for (const Index& index : table.indexes) lines.push_back(IndexSql(index, flavor));
  for (const ForeignKey& key : table.foreign_keys) lines.push_back(ForeignKeySql(key));
  for (const Check& check : table.checks) lines.push_back(CheckSql(check));
  std::string sql = "(" + Join(lines, ", ") + ")";
  if (!table.engine.empty())
    sql += " ENGINE = " + (table.engine == "innodb" ? "InnoDB" : QuoteName(table.engine));
  sql += " " + CollationSql(table.collation);
  for (const auto& [name, value] : table.options) {
    sql += fmt::format(" {} {}{}", name, name == "STORAGE" ? "" : "= ", value);
  }
  sql += AfterSpace(more_options) + AfterSpace(table.hints);
  return table.partitioning.empty() ? sql : sql + " " + PartitioningSql(table.partitioning);
}

}  // namespace binrelay::schema
