#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "apply/schema/names.h"
#include "apply/schema/reasons.h"
#include "apply/schema/rules/builder.h"

namespace binrelay::schema {
namespace {

// Whether the parts of `shorter` are the first of `longer`.
bool LeadsKey(const Index& shorter, const Index& longer, ServerVersion server) {
  const auto same = [server](const KeyPart& a, const KeyPart& b) {
    return !a.column.empty() && SameName(a.column, b.column) && a.prefix == b.prefix &&
           (server.is_mariadb() || a.is_descending == b.is_descending);
  };
  return std::ranges::mismatch(shorter.parts, longer.parts, same).in1 == shorter.parts.end();
}

bool CanServeForeignKey(const Index& index) {
  return index.kind < Index::Kind::kFullText && !index.asks_for_hash && !index.is_hashed;
}

class IndexBuilder {
  using enum Index::Kind;

 public:
  explicit IndexBuilder(TableBuilder& builder)
      : builder_(builder), table_(builder.table), server_(builder.server) {}

  Status Run() {
    TRY(CheckNamesExist());
    TRY(CheckHiddenColumnsStayLast());
    table_.indexes.clear();
    for (const Index& index : builder_.before.indexes) Keep(index);
    for (const KeyClause* key : EffectiveKeys(builder_)) TRY(Add(*key));
    TRY(DropNeedless());
    for (Index& index : table_.indexes) {
      if (index.name.empty() && index.is_functional()) {
        index.name = MakeUpName("functional_index", table_.indexes);
      }
    }
    std::vector<Index> named;
    for (Index& index : table_.indexes) {
      if (index.name.empty()) index.name = MakeUpName(index.parts.front().column, named);
      if (FindNamed(named, index.name)) return Mismatch("key", index.name);
      for (const KeyPart& part : index.parts) {
        if (index.kind != kPrimary) break;
        if (builder_.FindColumn(part.column) == nullptr) return Mismatch("key", index.name);
        ForbidNull(table_.columns[builder_.positions.at(FoldCase(part.column))]);
      }
      named.push_back(std::move(index));
    }
    std::multimap<int, Index> ranked;
    for (Index& index : named) {
      const int rank = Rank(index);
      ranked.emplace(rank, std::move(index));
    }
    table_.indexes.clear();
    for (auto& [rank, index] : ranked) table_.indexes.push_back(std::move(index));
    return Status::Ok();
  }

 private:
  void ForbidNull(Column& column) const {
    const bool lacks_default = column.initial.kind == Default::Kind::kNone;
    if (std::exchange(column.nullable, false) && lacks_default && column.updates_itself &&
        server_.is_mariadb()) {
      column.initial = StringDefault(kZeroTime);
    }
  }

  // A server sorts the keys. Without a primary key, InnoDB keeps the rows by the first.
  int Rank(const Index& index) const {
    if (!index.is_unique()) return index.kind == kFullText ? 7 : 6;
    if (index.kind == kPrimary || index.is_hashed) return index.is_hashed ? 5 : 0;
    bool is_nullable = false, has_prefix = false;
    for (const KeyPart& part : index.parts) {
      const Column* const column = builder_.FindColumn(part.column);
      is_nullable = is_nullable || column == nullptr || column->nullable;
      has_prefix = has_prefix || part.prefix > 0;
    }
    return (is_nullable ? 3 : 1) + (has_prefix ? 1 : 0);
  }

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

  // The hidden columns of a functional key that is renamed keep their place, and so may come before
  // a column that is added or moved. Rows would then not be laid out as the model says.
  Status CheckHiddenColumnsStayLast() const {
    const auto is_placed = [](const ColumnClause& clause) {
      return clause.replaces.empty() || clause.after;
    };
    if (std::ranges::none_of(builder_.syntax.columns, is_placed)) return Status::Ok();
    for (const KeyTweak& tweak : builder_.syntax.key_tweaks) {
      const Index* const index = FindNamed(builder_.before.indexes, tweak.name);
      if (!tweak.new_name || index == nullptr || !index->is_functional()) continue;
      return {kDdlOutcomeUnknown,
              "renaming the functional index " + tweak.name +
                  " may have moved its hidden columns in front of other columns"};
    }
    return Status::Ok();
  }

  // DROP CONSTRAINT takes a unique key only if no other constraint has the name. With IF EXISTS,
  // MariaDB overlooks one that is hashed.
  bool IsDropped(const Index& index) const {
    const Table& before = builder_.before;
    const auto overlooks = [&index](const DropClause& drop) {
      return drop.is_conditional && drop.what == DropClause::What::kConstraint &&
             SameName(drop.name, index.name);
    };
    const bool is_seen = !index.is_hashed || std::ranges::none_of(builder_.syntax.drops, overlooks);
    return builder_.Drops(DropClause::What::kIndex, index.name) ||
           (index.is_unique() && is_seen &&
            builder_.Drops(DropClause::What::kConstraint, index.name) &&
            !FindNamed(before.checks, index.name) && !FindNamed(before.foreign_keys, index.name));
  }

  // A key loses a dropped column, unless a new one takes its name. Of that it then has as much as
  // it
  // had of the old one.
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
      const Column* const column = builder_.FindColumn(now.empty() ? part.column : now);
      if (!part.column.empty() && (column == nullptr || (now.empty() && !IsNew(*column)))) continue;
      if (column != nullptr && now.empty() && part.prefix == 0) {
        const Column* const old = FindNamed(builder_.before.columns, part.column);
        if (old != nullptr) part.prefix = KeyLengthOf(*old);
      }
      if (column != nullptr) part.column = column->name;
      builder_.Rebind(part.expression);
      parts.push_back(std::move(part));
    }
    index.parts = std::move(parts);
    index.is_hashed = index.is_hashed && !builder_.Redefines();
    FitParts(index, builder_);
    if (!index.parts.empty()) table_.indexes.push_back(std::move(index));
  }

  bool IsNew(const Column& column) const {
    return !builder_.origins[static_cast<std::size_t>(&column - table_.columns.data())];
  }

  Status Add(const KeyClause& key) {
    Index index = key.index;
    index.is_implicit = key.foreign_key.has_value();
    const bool takes_constraint_name = index.name.empty() || index.is_implicit;
    if (!key.constraint_name.empty() && takes_constraint_name) index.name = key.constraint_name;
    if (index.kind == kPrimary) index.name = "PRIMARY";
    for (KeyPart& part : index.parts) {
      builder_.Bind(part.expression);
      part.is_descending =
          part.is_descending &&
          (server_.IsMySql(80000) || (server_.IsMariaDb(100800) && !key.index.is_hashed));
      const Column* const column = builder_.FindColumn(part.column);
      if (column != nullptr) part.column = column->name;
      if (column == nullptr && (!part.column.empty() || index.kind == kPrimary))
        return Mismatch("column", part.column);
    }
    FitParts(index, builder_);
    index.asks_for_hash = server_.is_mariadb() && key.index.is_hashed && !index.is_hashed;
    table_.indexes.push_back(std::move(index));
    return Status::Ok();
  }

  // An index that was made for a foreign key gives way to any other that can serve it. Of two equal
  // ones that were both so made, the later stays.
  Status DropNeedless() {
    constexpr std::size_t kMostKeys = 255;  // No server can be built for more.
    std::vector<Index> kept;
    for (Index& index : table_.indexes) {
      // SHOW CREATE TABLE does not tell which were so made. One that gives up its name was.
      if (Index* const namesake = FindNamed(kept, index.name);
          namesake && !index.name.empty() && !index.is_implicit) {
        namesake->is_implicit = namesake->is_implicit || namesake->kind == kPlain;
      }
      const auto overlaps = [&](const Index& earlier) {
        if (!CanServeForeignKey(index) || !CanServeForeignKey(earlier)) return false;
        return (index.is_implicit && LeadsKey(index, earlier, server_)) ||
               (earlier.is_implicit && LeadsKey(earlier, index, server_));
      };
      const auto rival = std::ranges::find_if(kept, overlaps);
      if (rival != kept.end()) {
        if (!rival->is_implicit || !LeadsKey(*rival, index, server_)) continue;
        kept.erase(rival);
      }
      if (kept.size() == kMostKeys) return Mismatch("key", index.name);
      kept.push_back(std::move(index));
    }
    table_.indexes = std::move(kept);
    return Status::Ok();
  }

  // What is left of a long name when it gets a number.
  std::string Shortened(const std::string& name) const {
    if (server_.is_mariadb()) return name;
    std::size_t bytes = server_.IsMySql(90000) ? 60 : 30;
    // MySQL 9 counts characters.
    for (std::size_t at = 0; server_.IsMySql(90000) && at <= bytes && at < name.size(); ++at) {
      if ((static_cast<unsigned char>(name[at]) & 0xc0) == 0x80) ++bytes;
    }
    return name.substr(0, bytes);
  }

  std::string MakeUpName(const std::string& stem, const std::vector<Index>& others) const {
    const std::set<std::string> taken = FoldedNames(others);
    std::string name = stem;
    for (int number = 2; taken.contains(FoldCase(name)) || SameName(name, "PRIMARY"); ++number) {
      name = fmt::format("{}_{}", Shortened(stem), number);
    }
    return name;
  }

  TableBuilder& builder_;
  Table& table_;
  ServerVersion server_;
};

// The name that IF NOT EXISTS is about.
std::string NameInCondition(const KeyClause& key) {
  if (key.index.kind == Index::Kind::kPrimary) return "primary";
  const std::string& given = key.index.name.empty() ? key.constraint_name : key.index.name;
  return FoldCase(given.empty() ? key.index.parts.front().column : given);
}

}  // namespace

// A condition is about the table as it was, whatever the statement drops, and the earlier clauses.
std::vector<const KeyClause*> EffectiveKeys(const TableBuilder& builder) {
  const bool knows_references = builder.server.IsMySql(90000) || builder.server.IsMariaDb(100500);
  const std::set<std::string> indexes = FoldedNames(builder.before.indexes);
  const std::set<std::string> foreign_keys = FoldedNames(builder.before.foreign_keys);
  std::set<std::tuple<bool, Index::Kind, std::string>> earlier;
  std::vector<const KeyClause*> keys;
  for (const KeyClause& key : builder.syntax.keys) {
    const bool is_foreign = key.foreign_key.has_value();
    if (is_foreign && !key.of_column.empty() && !knows_references) continue;
    const std::string name = NameInCondition(key);
    const bool is_new = earlier.emplace(is_foreign, key.index.kind, name).second &&
                        !(is_foreign ? foreign_keys : indexes).contains(name);
    if (is_new || !key.is_conditional) keys.push_back(&key);
  }
  return keys;
}

Status BuildIndexes(TableBuilder& builder) { return IndexBuilder(builder).Run(); }

}  // namespace binrelay::schema
