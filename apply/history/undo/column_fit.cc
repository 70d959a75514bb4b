#include "apply/history/undo/column_fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "apply/stream/schemas/definitions.h"
#include "base/text.h"

namespace binrelay {
namespace {

using schema::Column;
using schema::DataType;
using enum DataType::Family;
using Names = std::vector<std::string>;

constexpr std::string_view kLostCharacter = "\xef\xbf\xbd";  // See DoubtShownMembers().

// The types that hold all values of this one if their sizes allow, beginning with itself.
Names WiderTypes(const DataType& type) {
  constexpr std::uint32_t kCharactersInText = 65535 / 4;
  const std::array<Names, 5> ladders = {Names{"tinyint", "smallint", "mediumint", "int", "bigint"},
                                        Names{"char", "varchar", "text", "mediumtext", "longtext"},
                                        Names{"tinytext", "text", "mediumtext", "longtext"},
                                        Names{"varbinary", "blob", "mediumblob", "longblob"},
                                        Names{"tinyblob", "blob", "mediumblob", "longblob"}};
  for (const Names& ladder : ladders) {
    Names wider(std::ranges::find(ladder, type.name), ladder.end());
    if (type.name == "varchar" && type.length > kCharactersInText) std::erase(wider, "text");
    if (!wider.empty()) return wider;
  }
  return {type.name};
}

// Empty if it is not known.
std::string KnownCharset(const Column& column) {
  if (column.collation.empty() || column.collation == kUnknownCollation) return "";
  return std::string(schema::CharsetOf(column.collation));
}

// As a server shows it, with '?' for each character outside utf8mb3.
std::string AsShown(std::string member) {
  if (member.ends_with(kLostCharacter)) member.resize(member.size() - kLostCharacter.size());
  for (std::size_t i = 0; i < member.size(); ++i) {
    if (static_cast<unsigned char>(member[i]) >= 0xf0) member.replace(i, 4, "?");
  }
  return member;
}

// Whether information_schema has the member just as the definition does.
bool IsShownPlainly(const std::string& member, const Column& column) {
  const unsigned limit = column.collation == "binary" ? 0x7f : 0xef;
  return std::ranges::all_of(member, [limit](char c) {
    const auto byte = static_cast<unsigned char>(c);
    return byte >= ' ' && byte < limit && c != '\\';
  });
}

// The binlog has a member's number, so each must have kept its place.
bool KeepsMembers(const Column& then, const DataType& now) {
  const Names& members = then.type.members;
  const auto same = [&then](const std::string& a, const std::string& b) {
    if (a == b || (then.collation == "binary" && !IsShownPlainly(a, then))) return true;
    return (a.ends_with(kLostCharacter) || b.ends_with(kLostCharacter)) && AsShown(a) == AsShown(b);
  };
  return members.size() <= now.members.size() &&
         std::ranges::equal(members, std::span(now.members).first(members.size()), same);
}

std::uint32_t ScaleOf(const DataType& type) { return type.scale.value_or(0); }
std::uint32_t WholeDigitsOf(const DataType& type) {
  return type.length.value_or(0) - ScaleOf(type);
}

bool HoldsValuesOf(const Column& column, const DataType& now) {
  const DataType& then = column.type;
  if (then.family() == kSpatial && now.name == "geometry") return true;
  if (std::ranges::count(WiderTypes(then), now.name) == 0) return false;
  if (now.is_unsigned && !then.is_unsigned) return false;
  switch (then.family()) {
    case kInteger:
      return then.is_unsigned == now.is_unsigned || then.name != now.name;
    case kDecimal:
      return ScaleOf(now) >= ScaleOf(then) && WholeDigitsOf(now) >= WholeDigitsOf(then);
    case kFloating:
      return now.length == then.length && now.scale == then.scale;
    case kTemporal:
      return ScaleOf(now) >= ScaleOf(then);
    case kMembers:
      return KeepsMembers(column, now);
    case kYear:
      return true;
    default:  // A longer BINARY would pad its values.
      return then.name == "binary" ? now.length == then.length
                                   : !now.length || now.length >= then.length;
  }
}

bool HoldsTextOf(const Column& then, const Column& now) {
  const std::string from = KnownCharset(then), to = KnownCharset(now);
  return from.empty() || to.empty() || from == to || (from == "utf8mb3" && to == "utf8mb4") ||
         then.type.family() == kMembers;
}

std::optional<std::string> MisfitOf(const Column& then, const Column* now) {
  if (now == nullptr) return "is gone";
  if (then.is_generated() != now->is_generated())
    return now->is_generated() ? "is now generated" : "is no longer generated";
  if (!HoldsValuesOf(then, now->type))
    return fmt::format("was {} and is now {}", then.type.Sql(), now->type.Sql());
  if (!HoldsTextOf(then, *now))
    return fmt::format("had the character set {} and now has {}", KnownCharset(then),
                       KnownCharset(*now));
  if (then.nullable && !now->nullable && !then.is_generated()) return "is now NOT NULL";
  if (now->updates_itself && !then.updates_itself) return "now has ON UPDATE CURRENT_TIMESTAMP";
  return std::nullopt;
}

// It goes up to the first member that a server shows in its own way.
std::string MembersCondition(const Column& column) {
  std::string shown;
  for (const std::string& member : column.type.members) {
    if (!IsShownPlainly(member, column)) break;
    shown += shown.empty() ? column.type.name + "('" : ",'";
    for (const char c : member) shown.append(c == '\'' ? 2 : 1, c);
    shown += '\'';
  }
  if (shown.empty()) return "TRUE";
  return fmt::format("LEFT(CAST(column_type AS BINARY), {}) IN ({}, {})", shown.size() + 1,
                     Quoted(shown + ","), Quoted(shown + ")"));
}

void AddTypeConditions(const Column& column, Names& all) {
  const DataType& type = column.type;
  const DataType::Family family = type.family();
  all.push_back(fmt::format("data_type IN ('{}')", Join(WiderTypes(type), "','")));
  if (family == kInteger && type.is_unsigned) {
    all.push_back(fmt::format("(column_type LIKE '%unsigned%' OR data_type <> '{}')", type.name));
  } else if (!type.is_unsigned && (family == kInteger || family == kDecimal)) {
    all.emplace_back("column_type NOT LIKE '%unsigned%'");
  }
  if (family == kDecimal) {
    all.push_back(fmt::format("numeric_scale >= {} AND numeric_precision - numeric_scale >= {}",
                              ScaleOf(type), WholeDigitsOf(type)));
  } else if (family == kTemporal && ScaleOf(type) > 0) {
    all.push_back(fmt::format("datetime_precision >= {}", ScaleOf(type)));
  } else if (family == kMembers) {
    all.push_back(MembersCondition(column));
  } else if (family == kBit && type.length) {
    all.push_back(fmt::format("numeric_precision >= {}", *type.length));
  } else if ((family == kText || family == kBytes) && type.length) {
    all.push_back(fmt::format("character_maximum_length {} {}",
                              type.name == "binary" ? "=" : ">=", *type.length));
  }
}

std::string ConditionFor(const Column& column) {
  Names all = {"column_name = " + Quoted(column.name)};
  const DataType::Family family = column.type.family();
  // Servers differ in their names for spatial types.
  if (column.is_generated() || family == kSpatial) return all.front();
  AddTypeConditions(column, all);
  const std::string charset = KnownCharset(column);
  if (family == kText && !charset.empty()) {
    all.push_back(fmt::format("character_set_name IN ({})", charset == "utf8mb3"
                                                                ? "'utf8','utf8mb3','utf8mb4'"
                                                                : Quoted(charset)));
  }
  if (column.nullable) all.emplace_back("is_nullable = 'YES'");
  return Join(all, " AND ");
}

}  // namespace

std::optional<std::string> FindMisfit(const schema::Table& then, const schema::Table& now) {
  for (const Column& column : then.columns) {
    if (const auto misfit = MisfitOf(column, schema::FindNamed(now.columns, column.name))) {
      return fmt::format("the column {} {}", QuoteName(column.name), *misfit);
    }
  }
  return std::nullopt;
}

std::string FitCondition(const schema::Table& then) {
  Names columns;
  for (const Column& column : then.columns) columns.push_back(ConditionFor(column));
  return fmt::format(
      "(SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = {} AND table_name = "
      "{} AND (\n  {})) >= {}",
      Quoted(then.name.schema), Quoted(then.name.table), Join(columns, " OR\n  "), columns.size());
}

}  // namespace binrelay
