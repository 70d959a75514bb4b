#include "apply/history/row_sql.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apply/dialect/values/json_literal.h"
#include "apply/dialect/values/literals.h"
#include "apply/schema/collations.h"
#include "apply/schema/sql_text.h"
#include "base/crypto.h"
#include "base/text.h"
#include "protocol/rows/values.h"

namespace binrelay {
namespace {

using State = Field::State;
using Generated = TargetColumn::Generated;

// A longer string is compared by its digest, which keeps statements within max_allowed_packet.
constexpr std::size_t kLongestComparedString = 4096;

TargetColumn DescribeColumn(const schema::Column& column) {
  return {.name = column.name,
          .declared = column.type.Sql(),
          .type = column.type.name,
          .collation = column.collation == "binary" ? "" : column.collation,
          .scale = column.type.scale.value_or(column.type.length.value_or(0)),
          .is_unsigned = column.type.is_unsigned,
          .nullable = column.nullable,
          .updates_itself = column.updates_itself,
          .generated = !column.is_generated() ? Generated::kNo
                       : column.is_stored     ? Generated::kStored
                                              : Generated::kVirtual,
          .expression = column.is_generated() ? "(" + column.generation.Sql() + ")" : "",
          .shown_type = column.type.Sql()};
}

TargetTable DescribeTable(const schema::Table& definition) {
  TargetTable table{definition.name};
  for (const schema::Column& column : definition.columns) {
    table.columns.push_back(DescribeColumn(column));
  }
  for (const schema::Index& index : definition.indexes) {
    UniqueKey key;
    for (const schema::KeyPart& part : index.parts) {
      const std::optional<std::size_t> column = table.Find(part.column);
      if (column) table.columns[*column].is_indexed = true;
      if (!column) table.index_expressions.push_back("(" + part.expression.Sql() + ")");
      key.parts.push_back({column, part.prefix});
    }
    if (!index.is_unique()) continue;
    const bool is_primary = index.kind == schema::Index::Kind::kPrimary;
    table.unique_keys.insert(is_primary ? table.unique_keys.begin() : table.unique_keys.end(),
                             std::move(key));
  }
  return table;
}

Result<TargetTable> DescribeLogged(const TableMap& map) {
  TargetTable table{map.name};
  for (const ColumnInfo& column : map.columns) {
    if (column.name.empty()) {
      return Status::NotFound(
          fmt::format("the column names of {} are not known", map.name.ToString()));
    }
    const std::string collation =
        column.collation ? schema::CollationWithId(*column.collation) : "";
    table.columns.push_back({.name = column.name,
                             .type = column.type == ColumnType::kJson ? "json" : "",
                             .collation = collation == "binary" ? "" : collation,
                             .is_unsigned = column.is_unsigned.value_or(false)});
  }
  return table;
}

ValueTraits TraitsOf(schema::ServerVersion server) {
  const bool is_mysql = !server.is_mariadb();
  const bool is_before_8 = !server.IsMySql(80000);
  return {.has_json_type = is_mysql,
          .has_json_table = is_mysql && !is_before_8,
          .hex_is_bit_in_json = is_mysql && is_before_8};
}

std::vector<BoundColumn> FindKey(const TargetTable& table,
                                 const std::vector<BoundColumn>& columns) {
  for (const UniqueKey& key : table.unique_keys) {
    std::vector<BoundColumn> found;
    for (const UniqueKey::Part& part : key.parts) {
      if (!part.column) break;
      const BoundColumn& column = columns[*part.column];
      if (column.target->nullable || column.target->generated == Generated::kVirtual) break;
      if (IsComparable(column)) found.push_back(column);
    }
    if (found.size() == key.parts.size()) return found;
  }
  return {};
}

// Escapes line ends in the strings of `sql`, since the mysql program would drop a carriage return.
void AppendOnOneLine(std::string_view sql, std::string& out) {
  char quote = 0;
  for (const char c : sql) {
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '\'' || c == '`')) {
      quote = c;
    }
    if (quote == '\'' && (c == '\n' || c == '\r' || c == '\x1a')) {
      out += c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\Z";
    } else {
      out += c;
    }
  }
}

// Text counts as bytes if its character set is not known, which is exact all the same.
bool IsText(const BoundColumn& column) {
  return column.target->type.ends_with("char") || column.target->type.ends_with("text");
}

bool HoldsBytes(const BoundColumn& column, const Field& field) {
  const ColumnType type = column.source->type;
  return field.state == State::kValue &&
         (IsString(type) ? column.charset == "binary"
                         : type == ColumnType::kGeometry || type == ColumnType::kVector);
}

// Bytes go as hex digits, so that the script is text. The binlog lacks the zeros that pad a BINARY.
Status AppendValue(const BoundColumn& column, const Field& field, std::string& out) {
  if (HoldsBytes(column, field)) {
    std::string hex = ToHex(field.bytes);
    if (column.source->type == ColumnType::kString && !IsText(column)) {
      hex.resize(std::max(hex.size(), std::size_t{2} * column.source->size), '0');
    }
    out += fmt::format("_binary X'{}'", hex);
    return Status::Ok();
  }
  std::string literal;
  TRY(AppendLiteral(column, field, literal));
  AppendOnOneLine(literal, out);
  return Status::Ok();
}

Status AppendMatch(const BoundColumn& column, const Field& field, std::string& out) {
  const std::string& name = column.quoted_name;
  if (IsString(column.source->type) && field.bytes.size() > kLongestComparedString) {
    out += fmt::format("SHA2({},256) = '{}'", name, ToHex(Sha256(field.bytes)));
    return Status::Ok();
  }
  if (HoldsBytes(column, field)) {
    std::string literal;
    TRY(AppendValue(column, field, literal));
    if (IsComparable(column)) out += fmt::format("{} = {}", name, literal);
    if (IsText(column)) out += " AND ";
    if (IsText(column) || !IsComparable(column))
      out += fmt::format("CAST({} AS BINARY) = {}", name, literal);
    return Status::Ok();
  }
  std::string match;
  TRY(AppendExactMatch(column, field, match));
  AppendOnOneLine(match, out);
  return Status::Ok();
}

// The server makes the same edits to the earlier document.
Status AppendMatchOfEdited(const BoundColumn& column, const Field& earlier, const Field& edits,
                           std::string& out) {
  std::string document = "CAST(";
  TRY(AppendLiteral(column, earlier, document));
  std::string edited;
  TRY(AppendJsonEdits(document + " AS JSON)", edits.bytes, column.traits, edited));
  AppendOnOneLine(
      fmt::format("CAST({} AS BINARY) = CAST({} AS BINARY)", column.quoted_name, edited), out);
  return Status::Ok();
}

std::string& Separated(std::string& list, std::string_view separator) {
  return list.empty() ? list : list.append(separator);
}

bool AgreeIn(const std::vector<BoundColumn>& columns, const RowImage& a, const RowImage& b) {
  return std::ranges::all_of(
      columns, [&](const BoundColumn& column) { return a[column.field] == b[column.field]; });
}

bool HasAll(const std::vector<BoundColumn>& columns, const RowImage& row) {
  return std::ranges::all_of(columns, [&row](const BoundColumn& column) {
    return row[column.field].state != State::kAbsent;
  });
}

}  // namespace

// Strict mode would refuse values that a table can hold, such as an ENUM's error value.
std::vector<std::string> RowSqlSettings() {
  return {"SET NAMES utf8mb4",
          "SET time_zone = '+00:00', sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', "
          "sql_auto_is_null = 0, sql_safe_updates = 0"};
}

Result<RowSql> RowSql::Make(std::shared_ptr<const TableMap> map, const schema::Table* definition,
                            schema::ServerVersion server) {
  TRY_ASSIGN(TargetTable table,
             definition != nullptr ? DescribeTable(*definition) : DescribeLogged(*map));
  if (table.columns.size() > map->columns.size()) {
    return Status::Invalid(fmt::format(
        "the definition of {} has more columns than its rows in the binlog", map->name.ToString()));
  }
  RowSql sql;
  sql.quoted_name_ = QuoteName(map->name);
  sql.map_ = std::move(map);
  sql.table_ = std::make_shared<const TargetTable>(std::move(table));
  sql.generated_ = std::make_shared<const GeneratedColumns>(*sql.table_, /*source_zone=*/"");
  std::vector<BoundColumn>& columns = sql.columns_;
  for (const TargetColumn& column : sql.table_->columns) {
    const std::size_t field = columns.size();
    columns.push_back({field, &sql.map_->columns[field], &column, QuoteName(column.name),
                       column.is_unsigned, column.charset(), TraitsOf(server)});
    columns.back().is_in_any_zone = column.type == "timestamp" && sql.generated_->depend_on_zone();
    if (columns.back().is_writable()) sql.writable_.push_back(columns.back());
  }
  sql.key_ = FindKey(*sql.table_, columns);
  return sql;
}

Result<std::string> RowSql::Write(RowOp op, const RowImage& before, const RowImage& after) const {
  if (op == RowOp::kInsert) {
    TRY_ASSIGN(const std::string values, Values(after));
    return fmt::format("INSERT INTO {} ({}) VALUES ({})", quoted_name_, Columns(after), values);
  }
  TRY_ASSIGN(const std::string where, WhereClause(before));
  if (op == RowOp::kDelete) return fmt::format("DELETE FROM {} {}", quoted_name_, where);
  TRY_ASSIGN(const std::string assignments, Assignments(before, after));
  return fmt::format("UPDATE {} SET {} {}", quoted_name_, assignments, where);
}

Result<std::string> RowSql::WhereClause(const RowImage& row) const {
  const bool is_keyed = has_key() && HasAll(key_, row);
  TRY_ASSIGN(const std::string condition, is_keyed ? HasKeyOf(row) : Equals(row));
  return "WHERE " + condition + (is_keyed ? "" : LimitToOne(row));
}

std::string RowSql::Columns(const RowImage& row) const {
  std::string list;
  for (const BoundColumn& column : writable_) {
    if (row[column.field].state != State::kAbsent) Separated(list, ",") += column.quoted_name;
  }
  return list;
}

Result<std::string> RowSql::Values(const RowImage& row) const {
  std::string list;
  for (const BoundColumn& column : writable_) {
    const Field& field = row[column.field];
    if (field.state != State::kAbsent) TRY(AppendValue(column, field, Separated(list, ",")));
  }
  return list;
}

// A column that is set to itself does not update itself, and a statement must set something.
Result<std::string> RowSql::Assignments(const RowImage& from, const RowImage& to) const {
  std::string list;
  for (const BoundColumn& column : writable_) {
    const Field& field = to[column.field];
    if (field.state != State::kAbsent && field != from[column.field]) {
      TRY(AppendValue(column, field, Separated(list, ",") += column.quoted_name + "="));
    } else if (column.target->updates_itself || (list.empty() && &column == &writable_.back())) {
      Separated(list, ",") += fmt::format("{0}={0}", column.quoted_name);
    }
  }
  return list + generated_->Recomputation();
}

Result<std::string> RowSql::HasKeyOf(const RowImage& row) const {
  std::string condition;
  for (const BoundColumn& column : key_) {
    Separated(condition, " AND ") += column.quoted_name + "=";
    TRY(AppendValue(column, row[column.field], condition));
  }
  return condition;
}

Result<std::string> RowSql::Equals(const RowImage& row, const RowImage& earlier) const {
  std::string condition;
  if (!std::ranges::all_of(key_, &BoundColumn::is_writable) && HasAll(key_, row)) {
    TRY_ASSIGN(condition, HasKeyOf(row));  // So that its index can be used.
  }
  for (const BoundColumn& column : writable_) {
    const Field& field = row[column.field];
    if (field.state == State::kJsonEdits && !earlier.empty()) {
      TRY(AppendMatchOfEdited(column, earlier[column.field], field, Separated(condition, " AND ")));
    } else if (field.state != State::kAbsent) {
      TRY(AppendMatch(column, field, Separated(condition, " AND ")));
    }
  }
  if (!condition.empty()) return condition;
  if (writable_.empty()) return std::string("TRUE");
  return Status::Diverged(
      fmt::format("the binlog has no column value that identifies the changed row of {}",
                  map_->name.ToString()));
}

// Zero equals minus zero, and only an angle tells them apart.
std::string RowSql::LimitToOne(const RowImage& row) const {
  std::string order;
  for (const BoundColumn& column : writable_) {
    const Field& field = row[column.field];
    const ColumnType type = column.source->type;
    if (type != ColumnType::kFloat && type != ColumnType::kDouble) continue;
    if (field.state != State::kValue || FloatingValue(field.bytes) != 0) continue;
    Separated(order, ",") += fmt::format("ATAN2({},-1){}", column.quoted_name,
                                         std::signbit(FloatingValue(field.bytes)) ? "" : " DESC");
  }
  return (order.empty() ? "" : " ORDER BY " + order) + " LIMIT 1";
}

// InnoDB finds an index entry by computing it again, so an index needs the zone that others use.
Result<std::vector<std::string>> RowSql::EnterZoneFor(const RowImage& row) const {
  std::vector<std::string> statements;
  if (generated_->are_indexed_by_zone()) {
    statements.emplace_back("SET time_zone = @@global.time_zone");
  } else if (generated_->depend_on_zone() && !row.empty()) {
    RowLiterals literals(columns_.size());
    for (const BoundColumn& column : columns_) {
      const Field& field = row[column.field];
      const bool is_given =
          field.state != State::kAbsent && column.target->generated != Generated::kVirtual;
      if (is_given && generated_->Reads(column.field))
        TRY(AppendValue(column, field, literals[column.field]));
    }
    for (SqlStatement& statement :
         generated_->InZoneThatFits({.after = std::move(literals)}).before) {
      statements.push_back(std::move(statement.sql));
    }
  }
  return statements;
}

bool RowSql::IsWhole(const RowImage& row) const {
  return HasAll(writable_, row) && HasAll(key_, row);
}

bool RowSql::SameKey(const RowImage& a, const RowImage& b) const { return AgreeIn(key_, a, b); }

bool RowSql::SameValues(const RowImage& a, const RowImage& b) const {
  return AgreeIn(writable_, a, b);
}

}  // namespace binrelay
