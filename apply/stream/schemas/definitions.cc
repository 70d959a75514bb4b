#include "apply/stream/schemas/definitions.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/row_layout.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

constexpr std::string_view kLostCharacter = "\xef\xbf\xbd";  // U+FFFD

bool LacksCharset(const schema::Column& column) {
  return schema::CharsetOf(column.collation) == schema::CharsetOf(kUnknownCollation);
}

bool IsDoubtedMember(const std::string& member) { return Contains(member, kLostCharacter); }

// A server shows the members of a binary column in its own way.
bool HaveSameMembers(const schema::Column& a, const schema::Column& b) {
  return std::ranges::equal(a.type.members, b.type.members, [&a](const auto& x, const auto& y) {
    return x == y || IsDoubtedMember(x) || IsDoubtedMember(y) || a.collation == "binary";
  });
}

bool IsSameColumn(const schema::Column& a, const schema::Column& b) {
  using enum schema::DataType::Family;
  const auto family = a.type.family();
  const bool has_size = family == kText || family == kBytes || family == kDecimal;
  return schema::SameName(a.name, b.name) && a.type.name == b.type.name &&
         a.type.is_unsigned == b.type.is_unsigned && a.is_generated() == b.is_generated() &&
         (!has_size || (a.type.length == b.type.length && a.type.scale == b.type.scale)) &&
         schema::CharsetOf(a.collation) == schema::CharsetOf(b.collation) && HaveSameMembers(a, b);
}

auto CascadesOf(const schema::Table& table) {
  std::set<std::tuple<TableName, std::string, std::string>> cascades;
  for (const schema::ForeignKey& key : table.foreign_keys) {
    if (key.cascades()) cascades.emplace(key.parent, key.on_delete, key.on_update);
  }
  return cascades;
}

// Row metadata may tell what the DDL did not. Otherwise a length in characters says nothing.
schema::TablePointer WithLoggedCharsets(schema::Table table, const TableMap& logged) {
  for (std::size_t i = 0; i < std::min(table.columns.size(), logged.columns.size()); ++i) {
    schema::Column& column = table.columns[i];
    if (!LacksCharset(column)) continue;
    const std::optional<std::uint16_t> id = logged.columns[i].collation;
    column.collation = id ? schema::CollationWithId(*id) : "";
    if (id && column.collation.empty()) column.collation = CharsetOfCollation(*id);
    if (!id) column.type.length.reset();
  }
  return std::make_shared<const schema::Table>(std::move(table));
}

// The model has members in UTF-8, whatever the column's character set.
void AddNames(const schema::Column& column, ColumnInfo& logged) {
  if (logged.name.empty()) logged.name = column.name;
  const std::vector<std::string>& members = column.type.members;
  if (members.empty() || !logged.members.empty() || std::ranges::any_of(members, IsDoubtedMember))
    return;
  logged.members = members;
  logged.collation = AnyCollationOf(column.collation == "binary" ? "binary" : "utf8mb4");
}

}  // namespace

bool IsFullyKnown(const schema::TablePointer& table) {
  return table && table->has_definition() && std::ranges::none_of(table->columns, LacksCharset);
}

void DoubtShownMembers(schema::Table& table) {
  for (schema::Column& column : table.columns) {
    const std::string_view charset = schema::CharsetOf(column.collation);
    if (MaxBytesPerCharacter(charset) < 4 && charset != "binary" && !LacksCharset(column)) continue;
    for (std::string& member : column.type.members) {
      if (Contains(member, "?")) member += kLostCharacter;
    }
  }
}

bool HaveSameColumns(const schema::Table& a, const schema::Table& b) {
  return std::ranges::equal(a.columns, b.columns, IsSameColumn);
}

bool HaveSameKeys(const schema::Table& a, const schema::Table& b) {
  return KeyColumnsOf(a) == KeyColumnsOf(b) && CascadesOf(a) == CascadesOf(b);
}

std::vector<std::size_t> KeyColumnsOf(const schema::Table& table) {
  std::vector<std::size_t> numbers;
  const schema::Index* const key = table.ClusteredKey();
  if (key == nullptr) return numbers;
  for (const schema::KeyPart& part : key->parts) {
    const schema::Column* const column = schema::FindNamed(table.columns, part.column);
    if (column == nullptr) return {};
    numbers.push_back(static_cast<std::size_t>(column - table.columns.data()));
  }
  return numbers;
}

std::optional<FittedTable> FitTable(const schema::TablePointer& table, const TableMap& logged) {
  FittedTable fitted{IsFullyKnown(table) ? table : WithLoggedCharsets(*table, logged), logged};
  if (!schema::MatchesLayout(*fitted.definition, logged)) return std::nullopt;
  schema::AddMetadata(*fitted.definition, fitted.typed);
  const std::vector<schema::Column>& columns = table->columns;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (LacksCharset(columns[i])) fitted.typed.columns[i].collation = logged.columns[i].collation;
  }
  fitted.named = fitted.typed;
  for (std::size_t i = 0; i < columns.size(); ++i) AddNames(columns[i], fitted.named.columns[i]);
  return fitted;
}

}  // namespace binrelay
