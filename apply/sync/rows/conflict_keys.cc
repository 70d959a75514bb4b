#include "apply/sync/rows/conflict_keys.h"

#include <algorithm>
#include <array>
#include <set>

#include "apply/schema/sql_text.h"
#include "base/checksum.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

using State = Field::State;

// Under these, printable ASCII characters differ unless they differ only in case. That is not so
// for every language: Lithuanian takes I for Y.
constexpr auto kFoldingCollations =
    std::to_array<std::string_view>({"general_ci", "unicode_ci", "unicode_520_ci", "0900_ai_ci",
                                     "0900_as_ci", "0900_as_cs", "uca1400_ai_ci"});

bool FoldsOnlyCase(std::string_view collation) {
  return collation == "latin1_swedish_ci" ||
         std::ranges::count(kFoldingCollations, collation.substr(collation.find('_') + 1)) > 0;
}

std::uint64_t Mix(std::uint64_t hash, Bytes bytes) {
  return std::rotl(hash, 23) * 0x9e3779b97f4a7c15 ^ Xxh3(bytes);
}

Bytes Unpadded(Bytes bytes) { return bytes.substr(0, bytes.find_last_not_of(Bytes(" \0", 2)) + 1); }

bool IsPrintable(Bytes bytes) {
  return std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; });
}

UniqueKey KeyOfColumns(const TargetTable& table, const std::vector<std::string>& names) {
  UniqueKey key;
  for (const std::string& name : names) key.parts.push_back({table.Find(name)});
  return key;
}

}  // namespace

ConflictKeys::ConflictKeys(const TargetTable& table, const std::vector<BoundColumn>& columns,
                           const UniqueKey* identity, const TableRelations& relations)
    : table_key_(Xxh3(QuoteName(Lowered(table.name)))) {
  for (const UniqueKey& key : table.unique_keys) {
    if (&key == identity) {
      identity_ = MakeRule(table_key_, Role::kUnique, key, table, columns);
    } else {
      const std::uint64_t index_key = Mix(table_key_, std::to_string(rules_.size()));
      rules_.push_back(MakeRule(index_key, Role::kUnique, key, table, columns));
    }
  }
  AddForeignKeys(table, columns, relations);
}

Claims ConflictKeys::Of(RowOp op, const RowImage& before, const RowImage& after) const {
  Claims claims;
  std::vector<Claim>& all = claims.all;
  const auto is_touched = [&](const Rule& rule) {
    return op != RowOp::kUpdate || Changes(rule, before, after);
  };

  if (!identity_) all.push_back({table_key_, op != RowOp::kInsert});
  if (identity_ && op != RowOp::kInsert) ClaimValue(*identity_, before, {}, all);
  if (identity_ && op != RowOp::kDelete && is_touched(*identity_)) {
    ClaimValue(*identity_, after, before, all);
  }
  if (identity_ && all.size() == 2 && !all.front().is_exclusive) claims.row = all.back().key;

  for (const Rule& rule : rules_) {
    if (!is_touched(rule)) continue;
    claims.row.reset();
    if (op != RowOp::kInsert && rule.role == Role::kUnique) ClaimValue(rule, before, {}, all);
    if (op != RowOp::kInsert && rule.role == Role::kReferenced) claims.may_cascade = true;
    if (op != RowOp::kDelete) ClaimValue(rule, after, before, all);
  }
  if (family_) all.push_back({*family_, claims.may_cascade});
  return claims;
}

ConflictKeys::Equality ConflictKeys::EqualityOf(const BoundColumn& column) {
  const ColumnType type = column.source->type;
  // Zero has two forms.
  if (type == ColumnType::kFloat || type == ColumnType::kDouble) return Equality::kNothingKnown;
  if (!IsString(type)) return Equality::kBytes;
  if (column.as_text) return Equality::kBytesUnpadded;
  if (IsWideCharset(column.charset) || column.target->type == "json")
    return Equality::kNothingKnown;
  const std::string& collation = column.target->collation;
  if (collation.empty() || collation == "binary" || collation.ends_with("_bin")) {
    return Equality::kBytesUnpadded;
  }
  return ExtendsAscii(column.charset) && FoldsOnlyCase(collation) ? Equality::kAsciiFolded
                                                                  : Equality::kNothingKnown;
}

ConflictKeys::Rule ConflictKeys::MakeRule(std::uint64_t index_key, Role role, const UniqueKey& key,
                                          const TargetTable& table,
                                          const std::vector<BoundColumn>& columns) {
  Rule rule{index_key, role};
  for (const UniqueKey::Part& part : key.parts) {
    const TargetColumn* const wanted = part.column ? &table.columns[*part.column] : nullptr;
    const auto column = std::ranges::find(columns, wanted, &BoundColumn::target);
    // A server need not compute a virtual column for the rows that it logs.
    if (column == columns.end() || wanted->generated == TargetColumn::Generated::kVirtual) {
      rule.is_opaque = true;
    } else {
      rule.parts.push_back(
          {column->field, EqualityOf(*column), part.prefix, !column->is_writable()});
    }
  }
  return rule;
}

// A child's row shares the key that the insert of its parent has to itself.
void ConflictKeys::AddForeignKeys(const TargetTable& table, const std::vector<BoundColumn>& columns,
                                  const TableRelations& relations) {
  const TableName name = Lowered(table.name);
  std::set<std::uint64_t> referenced;
  for (const ForeignKey& key : relations.keys) {
    const std::uint64_t index_key = Mix(Xxh3(QuoteName(key.parent)), Join(key.parent_columns, "`"));
    const auto add = [&](Role role, const std::vector<std::string>& names) {
      rules_.push_back(MakeRule(index_key, role, KeyOfColumns(table, names), table, columns));
    };
    if (key.parent == name && referenced.insert(index_key).second)
      add(Role::kReferenced, key.parent_columns);
    if (key.child == name) add(Role::kReference, key.child_columns);
  }
  // A cascade can reach any table of the family.
  if (!relations.keys.empty()) family_ = Mix(Xxh3(QuoteName(relations.family)), "family");
}

bool ConflictKeys::Changes(const Rule& rule, const RowImage& before, const RowImage& after) {
  return rule.is_opaque || std::ranges::any_of(rule.parts, [&](const Part& part) {
           const Field& field = after[part.field];
           return field.state == State::kAbsent ? part.is_generated : field != before[part.field];
         });
}

// What an update's image leaves out is as it was in the `earlier` one.
void ConflictKeys::ClaimValue(const Rule& rule, const RowImage& image, const RowImage& earlier,
                              std::vector<Claim>& claims) {
  std::uint64_t hash = rule.index_key;
  bool is_known = !rule.is_opaque;
  for (const Part& part : rule.parts) {
    const bool is_kept =
        image[part.field].state == State::kAbsent && !earlier.empty() && !part.is_generated;
    const Field& field = (is_kept ? earlier : image)[part.field];
    if (field.state == State::kNull) return;  // It equals nothing.
    is_known = is_known && field.state == State::kValue;

    const Bytes value = part.prefix == 0 ? field.bytes : field.bytes.substr(0, part.prefix);
    if (part.equality == Equality::kBytes) hash = Mix(hash, value);
    if (part.equality == Equality::kBytesUnpadded) hash = Mix(hash, Unpadded(value));
    if (part.equality != Equality::kAsciiFolded) continue;
    is_known = is_known && IsPrintable(value);
    hash = Mix(hash, ToLower(Unpadded(value)));
  }
  claims.push_back({rule.index_key, !is_known});
  if (is_known) claims.push_back({Mix(hash, ""), rule.role != Role::kReference});
}

}  // namespace binrelay
