#include "apply/migrate/copy/key_order.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/values/literals.h"
#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

// These sort by a number, and would compare by their text.
bool HasMembers(const TargetColumn& column) {
  return column.type == "enum" || column.type == "set";
}

bool IsKeyedByNumber(const TargetColumn& column) {
  return HasMembers(column) || column.is_integer() || column.is_floating() ||
         schema::IsAmong(column.type, "decimal bit year");
}

std::string AsUnsigned(const TargetColumn& column) {
  return "CAST(" + QuoteName(column.name) + " AS UNSIGNED)";
}

Result<std::string> KeyLiteral(const TargetColumn& column, const std::string& value) {
  if (IsKeyedByNumber(column)) {
    if (value.empty() || value.find_first_not_of("0123456789.e+-") != std::string::npos)
      return Status::Corrupt(
          "a key range saved in binrelay.copies has a value that is not a number");
    return value;
  }
  if (column.type.ends_with("binary") || column.type.ends_with("blob"))
    return "X'" + ToHex(value) + "'";
  std::string literal;
  TRY(AppendText(value, column.collation.empty() ? "ascii" : column.charset(), {}, literal));
  return literal;
}

// MariaDB's index pads such a value, and its comparisons do not, so a range can miss rows.
bool SortsOtherwise(const TargetColumn* column) {
  return column->type == "char" && Contains(column->collation, "_nopad_");
}

bool Descends(const std::vector<const TargetColumn*>& key, std::size_t part,
              const schema::Table* model) {
  if (model == nullptr) return false;
  const auto is_column = [](const schema::KeyPart& each, const TargetColumn* column) {
    return schema::SameName(each.column, column->name);
  };
  const auto index = std::ranges::find_if(model->indexes, [&](const schema::Index& each) {
    return each.is_unique() && std::ranges::equal(each.parts, key, is_column);
  });
  return index != model->indexes.end() && index->parts[part].is_descending;
}

}  // namespace

std::optional<KeyOrder> KeyOrder::Of(const TargetTable& table, const schema::Table* model) {
  const std::vector<const TargetColumn*> key = table.Key();
  if (key.empty() || std::ranges::any_of(key, SortsOtherwise)) return std::nullopt;
  KeyOrder order;
  for (std::size_t i = 0; i < key.size(); ++i)
    order.parts_.push_back({*key[i], Descends(key, i, model)});
  return order;
}

std::vector<std::string> KeyOrder::ColumnNames() const {
  std::vector<std::string> names;
  names.reserve(parts_.size());
  for (const Part& part : parts_) names.push_back(part.column.name);
  return names;
}

// A FLOAT prints only six digits.
std::vector<std::string> KeyOrder::Selections() const {
  std::vector<std::string> selections;
  selections.reserve(parts_.size());
  for (const auto& [column, is_descending] : parts_) {
    selections.push_back(HasMembers(column) || column.type == "bit"
                             ? AsUnsigned(column)
                             : QuoteName(column.name) + (column.is_floating() ? " * 1e0" : ""));
  }
  return selections;
}

std::string KeyOrder::OrderBy() const {
  std::vector<std::string> terms;
  terms.reserve(parts_.size());
  for (const auto& [column, is_descending] : parts_)
    terms.push_back(QuoteName(column.name) + (is_descending ? " DESC" : ""));
  return " ORDER BY " + Join(terms, ",");
}

Result<std::string> KeyOrder::Condition(const KeyRange& range) const {
  TRY_ASSIGN(const std::string from, Compare(range.after, true));
  TRY_ASSIGN(const std::string to, Compare(range.through, false));
  return from + " AND " + to;
}

// It is spelled out part by part, since servers use no index for (a,b) > (1,2).
Result<std::string> KeyOrder::Compare(const KeyValues& values, bool wants_later) const {
  if (values.empty()) return "TRUE";
  if (values.size() != parts_.size())
    return Status::Corrupt("a key range saved in binrelay.copies does not match the table's key");
  std::vector<std::string> cases;
  std::string same;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const auto& [column, is_descending] = parts_[i];
    const std::string name = HasMembers(column) ? AsUnsigned(column) : QuoteName(column.name);
    TRY_ASSIGN(const std::string literal, KeyLiteral(column, values[i]));
    const bool takes_equal = !wants_later && i + 1 == parts_.size();
    cases.push_back(fmt::format("{}{} {}{} {}", same, name,
                                wants_later == is_descending ? '<' : '>', takes_equal ? "=" : "",
                                literal));
    same += fmt::format("{} = {} AND ", name, literal);
  }
  return "(" + Join(cases, " OR ") + ")";
}

}  // namespace binrelay
