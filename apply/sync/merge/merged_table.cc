#include "apply/sync/merge/merged_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/values/column_binding.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

constexpr std::uint64_t kFormat = 1;

// Calls `visit` with each member that is stored, in order. `Self` is the type, const or not.
template <class Self, class Visit>
void ForEachMember(Self& self, Visit visit) {
  using Type = std::remove_const_t<Self>;
  const auto each = [&visit](auto&... members) { (visit(members), ...); };
  if constexpr (std::is_same_v<Type, ShardName>) {
    each(self.source, self.table.schema, self.table.table);
  } else if constexpr (std::is_same_v<Type, ShapeColumn>) {
    each(self.name, self.declared, self.is_unsigned, self.collation);
  } else if constexpr (std::is_same_v<Type, TableVersion>) {
    each(self.shape, self.change, self.first_shard, self.renamed, self.dropped);
  } else if constexpr (std::is_same_v<Type, Shard>) {
    each(self.version, self.sent, self.last_step, self.ghost_changes);
  } else if constexpr (std::is_same_v<Type, MergedTable>) {
    each(self.versions, self.shards, self.knows_all_shards, self.applied, self.retired,
         self.busy_source);
  } else {
    each(self.first, self.second);
  }
}

// Numbers are varints, and texts and collections start with their length.
template <class T>
void Put(const T& value, ByteWriter& out) {
  if constexpr (std::is_integral_v<T>) {
    out.Varint(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    out.VarBytes(value);
  } else if constexpr (std::ranges::range<T>) {
    out.Varint(value.size());
    for (const auto& element : value) Put(element, out);
  } else {
    ForEachMember(value, [&out](const auto& member) { Put(member, out); });
  }
}

template <class T>
struct ElementOf : std::type_identity<typename T::value_type> {};
template <class Key, class Value>
struct ElementOf<std::map<Key, Value>> : std::type_identity<std::pair<Key, Value>> {};

template <class T>
void Get(ByteReader& in, T& value) {
  if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(in.Varint());
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = in.VarBytes();
  } else if constexpr (std::ranges::range<T>) {
    for (std::uint64_t left = in.Varint(); left > 0 && in.ok(); --left) {
      typename ElementOf<T>::type element{};
      Get(in, element);
      value.insert(value.end(), std::move(element));
    }
  } else {
    ForEachMember(value, [&in](auto& member) { Get(in, member); });
  }
}

// Rows hold a member's number, which keeps its meaning only while members are added at the end.
bool KeepsMembers(const std::string& was, const std::string& is) {
  if (!was.starts_with("enum(") && !was.starts_with("set(")) return true;
  return is == was || is.starts_with(was.substr(0, was.size() - 1) + ",");
}

}  // namespace

Shape ShapeOf(const TargetTable& table, const std::set<std::string>& retired) {
  Shape shape;
  for (const TargetColumn& column : table.columns) {
    if (retired.contains(ToLower(column.name))) continue;
    const std::string charset =
        column.marked_charset.empty() ? column.charset() : column.marked_charset;
    shape.push_back({ToLower(column.name), column.declared, column.is_unsigned,
                     column.collation.empty() ? std::uint16_t{0} : AnyCollationOf(charset)});
  }
  return shape;
}

Result<MergedTable> MergedTable::Decode(Bytes stored) {
  ByteReader in(stored);
  if (in.Varint() > kFormat)
    return Status::Invalid("it was written by a later version of binrelay");
  MergedTable table;
  Get(in, table);
  const auto is_known = [&table](const auto& shard) {
    return shard.second.version < std::max<std::size_t>(table.versions.size(), 1);
  };
  if (in.finished() && std::ranges::all_of(table.shards, is_known)) return table;
  return Status::Corrupt("the stored state of its shards is malformed");
}

std::string MergedTable::Encode() const {
  std::string stored;
  ByteWriter out(stored);
  Put(*this, out.Varint(kFormat));
  return stored;
}

std::vector<std::string> MergedTable::ShardsBut(const ShardName& shard) const {
  std::vector<std::string> names;
  for (const auto& [name, other] : shards) {
    if (name != shard) names.push_back(name.ToString());
  }
  return names;
}

std::vector<std::string> MergedTable::ShardsBehind() const {
  std::vector<std::string> names;
  for (const auto& [name, shard] : shards) {
    if (shard.version + 1 < versions.size()) names.push_back(name.ToString());
  }
  return names;
}

std::vector<std::string> MergedTable::DroppedByAll() const {
  std::size_t oldest = newest();
  for (const auto& [name, shard] : shards) oldest = std::min(oldest, shard.version);
  std::vector<std::string> columns;
  for (const std::string& column : retired) {
    const auto drops_it = [&column](const TableVersion& next) {
      return next.dropped.contains(column);
    };
    const bool is_needed = std::any_of(versions.begin() + static_cast<std::ptrdiff_t>(oldest) + 1,
                                       versions.end(), drops_it);
    if (knows_all_shards && !is_needed) columns.push_back(column);
  }
  return columns;
}

Result<TableMap> MergedTable::Map(TableMap layout, std::size_t version) const {
  const Shape& shape = versions[version].shape;
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    ColumnInfo& column = layout.columns[i];
    const auto was = column.name.empty()
                         ? shape.begin() + static_cast<std::ptrdiff_t>(std::min(i, shape.size()))
                         : std::ranges::find(shape, ToLower(column.name), &ShapeColumn::name);
    if (was == shape.end()) return Status::Diverged("it has a column that no ALTER has brought");
    if (!column.is_unsigned) column.is_unsigned = was->is_unsigned;
    if (!column.collation && was->collation != 0) column.collation = was->collation;

    std::string& name = column.name = was->name;
    bool is_dropped = false;
    for (std::size_t next = version + 1; next < versions.size() && !is_dropped; ++next) {
      is_dropped = versions[next].dropped.contains(name);
      if (versions[next].renamed.contains(name)) name = versions[next].renamed.at(name);
    }
    const auto is = std::ranges::find(versions.back().shape, name, &ShapeColumn::name);
    if (is_dropped && !retired.contains(name)) name = kColumnToLeaveOut;
    if (!is_dropped && is != versions.back().shape.end() &&
        (!KeepsMembers(was->declared, is->declared) || !IsOfKindFor(is->declared, column.type))) {
      return Status::Diverged(fmt::format("its column {} is still {}, and {} has made it {}",
                                          was->name, was->declared, versions.back().first_shard,
                                          is->declared));
    }
  }
  return layout;
}

}  // namespace binrelay
