#include <fmt/core.h>

#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/rules/builder.h"
#include "protocol/rows/charset.h"

namespace binrelay::schema {
namespace {

// Whether the parts of `shorter` are the first of `longer`.
bool LeadsKey(const Index& shorter, const Index& longer) {
  const auto same = [](const KeyPart& a, const KeyPart& b) {
    return !a.column.empty() && SameName(a.column, b.column) && a.prefix == b.prefix;
  };
  return std::ranges::mismatch(shorter.parts, longer.parts, same).in1 == shorter.parts.end();
}

class IndexBuilder {
  using enum Index::Kind;

 public:
  explicit IndexBuilder(TableBuilder& builder)
      : builder_(builder), table_(builder.table), server_(builder.server) {}

  Status Run() {
    TRY(CheckNamesExist());
    table_.indexes.clear();
    for (const Index& index : builder_.before.indexes) Keep(index);
    for (const KeyClause& key : builder_.syntax.keys) TRY(Add(key));
    DropNeedless();
    std::vector<Index> named;
    for (Index& index : table_.indexes) {
      if (index.name.empty()) index.name = MakeUpName(index, named);
      if (FindNamed(named, index.name)) return Mismatch("key", index.name);
      for (const KeyPart& part : index.parts) {
        if (index.kind == kPrimary) FindNamed(table_.columns, part.column)->nullable = false;
      }
      named.push_back(std::move(index));
    }
    table_.indexes = std::move(named);
    return Status::Ok();
  }

 private:
  Status CheckNamesExist() const {
    const std::vector<Index>& indexes = builder_.before.indexes;
    for (const DropClause& drop : builder_.syntax.drops) {
      const bool is_needed = drop.what == DropClause::What::kIndex && !drop.is_conditional;
      if (is_needed && !FindNamed(indexes, drop.name)) return Mismatch("key", drop.name);
    }
    for (const KeyTweak& tweak : builder_.syntax.key_tweaks) {
      const bool is_needed = !tweak.is_enforced && !tweak.is_conditional;
      if (is_needed && !FindNamed(indexes, tweak.name)) return Mismatch("key", tweak.name);
    }
    return Status::Ok();
  }

  // DROP CONSTRAINT takes a unique key only if no other constraint has the name.
  bool IsDropped(const Index& index) const {
    const Table& before = builder_.before;
    return builder_.Drops(DropClause::What::kIndex, index.name) ||
           (index.is_unique() && builder_.Drops(DropClause::What::kConstraint, index.name) &&
            !FindNamed(before.checks, index.name) && !FindNamed(before.foreign_keys, index.name));
  }

  // A key loses a dropped column, unless a new one takes its name.
  void Keep(Index index) {
    if (IsDropped(index)) return;
    const std::string name = index.name;
    for (const KeyTweak& tweak : builder_.syntax.key_tweaks) {
      if (tweak.is_enforced || !SameName(tweak.name, name)) continue;
      index.name = tweak.new_name.value_or(index.name);
      index.is_invisible = tweak.is_invisible.value_or(index.is_invisible);
      index.is_implicit = index.is_implicit && !tweak.new_name;
    }
    std::vector<KeyPart> parts;
    for (KeyPart& part : index.parts) {
      const std::string now = builder_.NameNow(part.column);
      const Column* const column = FindNamed(table_.columns, now.empty() ? part.column : now);
      if (!part.column.empty() && (column == nullptr || (now.empty() && !IsNew(*column)))) continue;
      if (column != nullptr) part.column = column->name;
      parts.push_back(std::move(part));
    }
    index.parts = std::move(parts);
    index.is_hashed = false;
    FitParts(index);
    if (!index.parts.empty()) table_.indexes.push_back(std::move(index));
  }

  bool IsNew(const Column& column) const {
    return !builder_.origins[static_cast<std::size_t>(&column - table_.columns.data())];
  }

  Status Add(const KeyClause& key) {
    if (!TakesEffect(key, builder_)) return Status::Ok();
    Index index = key.index;
    index.is_implicit = key.foreign_key.has_value();
    const bool takes_constraint_name = index.name.empty() || index.is_implicit;
    if (!key.constraint_name.empty() && takes_constraint_name) index.name = key.constraint_name;
    if (index.kind == kPrimary) index.name = "PRIMARY";
    for (KeyPart& part : index.parts) {
      BindToColumns(part.expression, table_);
      part.is_descending =
          part.is_descending && (server_.IsMySql(80000) || server_.IsMariaDb(100800));
      const Column* const column = FindNamed(table_.columns, part.column);
      if (column != nullptr) part.column = column->name;
      if (column == nullptr && (!part.column.empty() || index.kind == kPrimary))
        return Mismatch("column", part.column);
    }
    FitParts(index);
    table_.indexes.push_back(std::move(index));
    return Status::Ok();
  }

  // A prefix that is the whole value is none. A plain key that is too long is cut, and MariaDB
  // hashes a unique one.
  void FitParts(Index& index) const {
    const std::uint64_t most_bytes = LacksRollback(table_.engine) ? 1000 : 3072;
    std::uint64_t total_bytes = 0;
    for (KeyPart& part : index.parts) {
      const Column* const column = FindNamed(table_.columns, part.column);
      if (column == nullptr) continue;
      const DataType& type = column->type;
      const bool is_string =
          type.family() == DataType::Family::kText || type.family() == DataType::Family::kBytes;
      const bool takes_prefix =
          (is_string || type.family() == DataType::Family::kSpatial) && index.kind < kFullText;
      if (!takes_prefix || (type.length && part.prefix >= *type.length)) part.prefix = 0;
      if (!takes_prefix || !is_string) continue;
      const std::uint64_t width = MaxBytesPerCharacter(CharsetOf(column->collation));
      const std::uint64_t bytes =
          (part.prefix > 0 ? part.prefix : type.length.value_or(UINT32_MAX)) * width;
      if (bytes > most_bytes && index.kind == kPlain) {
        part.prefix = static_cast<std::uint32_t>(
            std::min(most_bytes, type.is_large() ? type.capacity() : most_bytes) / width);
      }
      total_bytes += bytes;
    }
    index.is_hashed = server_.IsMariaDb(100400) && index.kind == kUnique &&
                      table_.engine != "memory" && (index.is_hashed || total_bytes > most_bytes);
  }

  // An index that was made for a foreign key gives way to any other that can serve it. Of two equal
  // ones that were both so made, the later stays.
  void DropNeedless() {
    std::vector<Index> kept;
    for (Index& index : table_.indexes) {
      const auto overlaps = [&index](const Index& earlier) {
        if (index.kind >= kFullText || earlier.kind >= kFullText) return false;
        return (index.is_implicit && LeadsKey(index, earlier)) ||
               (earlier.is_implicit && LeadsKey(earlier, index));
      };
      const auto rival = std::ranges::find_if(kept, overlaps);
      if (rival != kept.end()) {
        if (!rival->is_implicit || !LeadsKey(*rival, index)) continue;
        kept.erase(rival);
      }
      kept.push_back(std::move(index));
    }
    table_.indexes = std::move(kept);
  }

  static std::string MakeUpName(const Index& index, const std::vector<Index>& earlier) {
    constexpr std::size_t kLongestStem = 60;
    const std::string& column = index.parts.front().column;
    const std::string stem = column.empty() ? "functional_index" : column;
    std::string name = stem;
    for (int number = 2; FindNamed(earlier, name) || SameName(name, "PRIMARY"); ++number) {
      name = fmt::format("{}_{}", IsAscii(stem) ? stem.substr(0, kLongestStem) : stem, number);
    }
    return name;
  }

  TableBuilder& builder_;
  Table& table_;
  ServerVersion server_;
};

}  // namespace

// The condition of a key without a name is about the name that it would get.
bool TakesEffect(const KeyClause& key, const TableBuilder& builder) {
  if (!key.of_column.empty()) {
    if (std::ranges::count(builder.skipped_columns, key.of_column) > 0) return false;
    return !key.foreign_key || builder.server.IsMySql(90000) || builder.server.IsMariaDb(100500);
  }
  if (!key.is_conditional) return true;
  const Table& before = builder.before;
  const std::string& given =
      key.index.name.empty() || (key.foreign_key && !key.constraint_name.empty())
          ? key.constraint_name
          : key.index.name;
  const std::string name = key.index.kind == Index::Kind::kPrimary ? "PRIMARY"
                           : given.empty()                         ? key.index.parts.front().column
                                                                   : given;
  if (key.foreign_key) {
    return !FindNamed(before.foreign_keys, name) ||
           builder.Drops(DropClause::What::kForeignKey, name);
  }
  return !FindNamed(before.indexes, name) || builder.Drops(DropClause::What::kIndex, name);
}

Status BuildIndexes(TableBuilder& builder) { return IndexBuilder(builder).Run(); }

}  // namespace binrelay::schema
