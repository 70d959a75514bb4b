#include "apply/dialect/plan/alter.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/names.h"
#include "apply/schema/print.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

std::string ResetValueOf(const std::string& option) {
  if (schema::IsAmong(option, "COMMENT COMPRESSION CONNECTION")) return "''";
  const bool is_number = schema::IsAmong(
      option,
      "KEY_BLOCK_SIZE AVG_ROW_LENGTH MAX_ROWS MIN_ROWS CHECKSUM DELAY_KEY_WRITE AUTOEXTEND_SIZE");
  return is_number ? "0" : "DEFAULT";
}

// What the rows of a NOT NULL column without a default get on the source, where its translation
// differs.
std::optional<std::string> ZeroOf(const schema::DataType& type, const schema::DataType& translated,
                                  bool is_mariadb) {
  if (type.name == "json" && is_mariadb) return "'null'";
  if (type.family() != schema::DataType::Family::kAddress || translated.name == type.name)
    return std::nullopt;
  return type.name == "uuid"    ? "'00000000-0000-0000-0000-000000000000'"
         : type.name == "inet4" ? "'0.0.0.0'"
                                : "'::'";
}

}  // namespace

std::string Alteration::Head() const { return "ALTER TABLE " + QuoteName(after.name) + " "; }

std::vector<std::string> Alteration::OptionClauses() const {
  std::vector<std::string> clauses;
  for (const auto& [name, value] : before.options) {
    if (!after.options.contains(name)) clauses.push_back(name + " = " + ResetValueOf(name));
  }
  for (const auto& [name, value] : after.options) {
    const auto was = before.options.find(name);
    if (was == before.options.end() || was->second != value)
      clauses.push_back(name + (name == "STORAGE" ? " " : " = ") + value);
  }
  if (const std::string* counter = syntax != nullptr ? syntax->Option("AUTO_INCREMENT") : nullptr) {
    clauses.push_back("AUTO_INCREMENT = " + *counter);
  }
  return clauses;
}

std::string Alteration::PartitionClause() const {
  using enum schema::PartitionClause::Verb;
  if (syntax == nullptr) return "";
  if (syntax->partitioning) {
    if (after.partitioning == before.partitioning) return "";
    return after.partitioning.empty() ? "REMOVE PARTITIONING"
                                      : schema::PartitioningSql(after.partitioning);
  }
  if (!syntax->partition_change) {  // MySQL renames no column under the partitions that name it.
    const bool names_other_columns =
        !after.partitioning.empty() && after.partitioning != before.partitioning;
    return names_other_columns ? schema::PartitioningSql(after.partitioning) : "";
  }
  schema::PartitionClause clause = *syntax->partition_change;
  if (clause.verb == kTruncate) {
    return "TRUNCATE PARTITION " +
           (clause.names.empty() ? "ALL" : schema::NameListSql(clause.names));
  }
  if (clause.verb == kExchange || before.partitioning.partitions == after.partitioning.partitions)
    return "";
  std::erase_if(clause.names, [this](const std::string& name) {
    return !schema::FindNamed(before.partitioning.partitions, name);
  });
  for (schema::Partition& partition : clause.definitions) {
    partition.bounds = translator.Translate(partition.bounds);
    if (translator.target().is_tidb) partition.subpartitions.clear();
  }
  const std::string names = schema::NameListSql(clause.names);
  const std::string list = schema::PartitionListSql(clause.definitions);
  if (clause.verb == kAdd)
    return clause.count > 0 ? fmt::format("ADD PARTITION PARTITIONS {}", clause.count)
                            : "ADD PARTITION " + list;
  if (clause.verb == kCoalesce) return fmt::format("COALESCE PARTITION {}", clause.count);
  return clause.verb == kDrop ? "DROP PARTITION " + names
                              : "REORGANIZE PARTITION " + names + " INTO " + list;
}

// MySQL adds no column with a volatile default, even to an empty table, and TiDB none with an
// expression.
std::optional<std::string> Alteration::FillFor(const schema::Column& column) const {
  using enum schema::Default::Kind;
  const DdlTraits& target = translator.target();
  const schema::Column& original =
      on_source.columns[static_cast<std::size_t>(&column - after.columns.data())];
  if (original.initial.kind == kNone) {
    const bool gets_zero = !original.nullable && !original.is_generated();
    return gets_zero ? ZeroOf(original.type, column.type, target.is_mariadb()) : std::nullopt;
  }
  const bool is_volatile =
      original.initial.kind == kExpression && !original.initial.value.VolatileCall().empty();
  if (is_volatile)
    return target.is_mariadb()
               ? std::nullopt
               : std::optional<std::string>("NULL");  // A guard sees to it that there is no row.
  const bool is_filled =
      column.initial.kind != kNone && (column.initial.kind != kExpression || !target.is_tidb);
  if (is_filled) return std::nullopt;
  const std::optional<std::string> bytes = DefaultBytesNotInUtf8(original);
  return bytes ? "X'" + ToHex(*bytes) + "'" : translator.Translate(original.initial.value).Sql();
}

schema::Column Alteration::Unfilled(schema::Column column) {
  column.nullable = true;
  column.initial = {};
  column.updates_itself = false;
  return column;
}

// A column that is set to itself does not update itself.
std::string Alteration::FillStatement(const schema::Column& column, const std::string& value,
                                      const std::vector<schema::Column>& present) const {
  std::string sql =
      fmt::format("UPDATE {} SET {} = {}", QuoteName(after.name), QuoteName(column.name), value);
  for (const schema::Column& other : present) {
    if (other.updates_itself && other.name != column.name)
      sql += fmt::format(", {0} = {0}", QuoteName(other.name));
  }
  return sql;
}

// A column that is appended goes to the end also of a table that has more than the model knows.
std::string Alteration::PositionSql(const schema::TableDiff::ColumnEdit& edit) const {
  const auto is_new_from_here = [&edit](const schema::TableDiff::ColumnEdit& other) {
    return other.from == nullptr && other.to >= edit.to;
  };
  const bool is_appended = std::ranges::count_if(diff.columns, is_new_from_here) ==
                           after.columns.data() + after.columns.size() - edit.to;
  if (!edit.after || is_appended) return "";
  return edit.after->empty() ? " FIRST" : " AFTER " + QuoteName(*edit.after);
}

bool OnlyRenames(const schema::TableDiff::ColumnEdit& edit) {
  schema::Column renamed = *edit.from;
  renamed.name = edit.to->name;
  return !edit.after && renamed == *edit.to;
}

bool OnlyChangesDefault(const schema::TableDiff::ColumnEdit& edit) {
  schema::Column changed = *edit.from;
  changed.initial = edit.to->initial;
  using enum schema::Default::Kind;
  const bool loses_literal = changed.initial.kind == kNone && edit.from->initial.kind == kLiteral;
  return !edit.after && changed == *edit.to && (changed.initial.kind == kLiteral || loses_literal);
}

std::string NewDefaultSql(const schema::Column& column) {
  if (column.initial.kind != schema::Default::Kind::kNone)
    return "SET DEFAULT " + schema::DefaultSql(column);
  return column.nullable ? "SET DEFAULT NULL" : "DROP DEFAULT";
}

}  // namespace binrelay
