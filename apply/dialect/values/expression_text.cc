#include "apply/dialect/values/expression_text.h"

#include <fmt/core.h>

#include <cstdint>
#include <optional>

#include "protocol/sql/lexer.h"

namespace binrelay {
namespace {

struct ColumnMention {
  std::size_t column;
  std::size_t begin;
  std::size_t end;
};

// A server shows every name in quotes.
std::vector<ColumnMention> MentionsIn(const std::string& expression, const TargetTable& table) {
  std::vector<ColumnMention> mentions;
  for (Tokens tokens(expression, {}, SIZE_MAX); !tokens.AtEnd();) {
    const Token& token = tokens.Next();
    if (token.kind != Token::Kind::kQuotedName) continue;
    if (const std::optional<std::size_t> column = table.Find(token.text)) {
      mentions.push_back({*column, token.begin, token.end});
    }
  }
  return mentions;
}

std::string CastToTypeOf(const TargetColumn& column, const std::string& value) {
  const std::string& type = column.type;
  if (type == "date") return fmt::format("CAST({} AS DATE)", value);
  if (type == "decimal") return fmt::format("CAST({} AS DECIMAL(65,{}))", value, column.scale);
  if (type != "time" && type != "datetime" && type != "timestamp") return "(" + value + ")";
  return fmt::format("CAST({} AS {}({}))", value, type == "time" ? "TIME" : "DATETIME",
                     column.scale);
}

}  // namespace

std::vector<std::size_t> InputsOf(const std::string& expression, const TargetTable& table) {
  std::vector<std::size_t> inputs;
  for (const ColumnMention& mention : MentionsIn(expression, table)) {
    inputs.push_back(mention.column);
    for (const std::size_t input : InputsOf(table.columns[mention.column].expression, table)) {
      inputs.push_back(input);
    }
  }
  return inputs;
}

std::string ExpressionText::Of(const std::string& expression) const {
  std::string text;
  std::size_t copied = 0;
  for (const ColumnMention& mention : MentionsIn(expression, table)) {
    const TargetColumn& column = table.columns[mention.column];
    std::string value = column.expression.empty() ? row[mention.column] : Of(column);
    if (value.empty()) value = "NULL";
    if (column.type == "timestamp" && !value.starts_with("'0000")) {
      value = fmt::format("CONVERT_TZ({},'+00:00',{})", value, zone);
    }
    text.append(expression, copied, mention.begin - copied).append(CastToTypeOf(column, value));
    copied = mention.end;
  }
  return text.append(expression, copied);
}

std::string ExpressionText::Of(const TargetColumn& column) const {
  std::string value = CastToTypeOf(column, Of(column.expression));
  return column.type == "timestamp" ? fmt::format("CONVERT_TZ({},{},'+00:00')", value, zone)
                                    : value;
}

std::string SameValue(const TargetColumn& column, const std::string& value,
                      const std::string& literal) {
  std::string_view form = "{}";
  if (!column.collation.empty()) form = "CAST(CONVERT({} USING utf8mb4) AS BINARY)";
  if (column.type == "json") form = "CAST(CAST({} AS JSON) AS BINARY)";
  if (column.type == "enum" || column.type == "set") {
    const bool is_number = literal.find_first_not_of("0123456789") == std::string::npos;
    if (is_number) form = "CAST({} AS UNSIGNED)";
  }
  if (column.type == "bit") form = "CONV(HEX({}),16,10)";
  if (column.type == "vector" || column.type.starts_with("geom") ||
      column.type.ends_with("point") || column.type.ends_with("linestring") ||
      column.type.ends_with("polygon")) {
    form = "CAST({} AS BINARY)";
  }
  return fmt::format(fmt::runtime(form), value) + " <=> " +
         fmt::format(fmt::runtime(form), literal);
}

}  // namespace binrelay
