#include "apply/sync/merge/merged_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/values/column_binding.h"
#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/sync/reasons.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

const Shard::Column* FindHeld(const ShardColumns& shard, ColumnId id) {
  const auto found = std::ranges::find(shard.columns, id, &Shard::Column::id);
  return found == shard.columns.end() ? nullptr : &*found;
}

// Takes away the keys that use a column which the table lacks.
void PruneKeys(schema::Table& table) {
  const auto lacks = [&table](const std::string& name) {
    return !schema::FindNamed(table.columns, name);
  };
  std::erase_if(table.indexes, [&](const schema::Index& index) {
    return std::ranges::any_of(index.parts, [&](const schema::KeyPart& part) {
      return part.column.empty() ? std::ranges::any_of(part.expression.Columns(), lacks)
                                 : lacks(part.column);
    });
  });
  std::erase_if(table.foreign_keys, [&](const schema::ForeignKey& key) {
    return std::ranges::any_of(key.columns, lacks);
  });
  std::erase_if(table.checks, [&](const schema::Check& check) {
    return std::ranges::any_of(check.condition.Columns(), lacks);
  });
}

// Rows hold a member's number, which keeps its meaning only while members are added at the end.
bool KeepsMembers(const schema::DataType& was, const schema::DataType& is) {
  return std::ranges::mismatch(was.members, is.members, schema::SameName).in1 == was.members.end();
}

// A narrower type would refuse or round the values of a shard that still has `held`.
void KeepPrecision(schema::DataType& type, const schema::DataType& held) {
  if (held.name == "double" && type.name == "float") type = held;
  if (held.name == type.name && type.name.starts_with("var"))
    type.length = std::max(type.length, held.length);
  const std::uint32_t scale = type.scale.value_or(0);
  if (held.name != type.name || held.scale.value_or(0) <= scale) return;
  constexpr std::uint32_t kMostDigits = 65;
  if (type.length) type.length = std::min(kMostDigits, *type.length + *held.scale - scale);
  if (type.family() != schema::DataType::Family::kFloating || type.scale) type.scale = held.scale;
}

}  // namespace

void MergedTable::StartFrom(schema::Table table) {
  BINRELAY_ASSERT(unread.empty());
  columns.clear();
  order.clear();
  for (schema::Column& column : std::exchange(table.columns, {})) {
    order.push_back(columns.size());
    columns.push_back({{{std::move(column)}}});
  }
  frame = std::move(table);
  original_columns = columns.size();
  for (auto& [name, shard] : shards) {
    shard.columns = OriginalShard().columns;
    shard.dropped.clear();
  }
}

Shard MergedTable::OriginalShard() const {
  Shard shard;
  for (ColumnId id = 0; id < original_columns; ++id) shard.columns.push_back({id});
  return shard;
}

Shard MergedTable::PresentShard() const {
  Shard shard;
  for (const ColumnId id : order) {
    if (columns[id].phase == MergedColumn::Phase::kInUse)
      shard.columns.push_back({id, columns[id].versions.size() - 1});
  }
  return shard;
}

bool MergedTable::Knows(const ShardColumns& shard) const {
  return std::ranges::all_of(shard.columns, [this](Shard::Column held) {
    return held.id < columns.size() && held.version < columns[held.id].versions.size();
  });
}

bool MergedTable::IsLevel(const Shard& shard) const {
  return std::ranges::equal(shard.columns, order, [this](Shard::Column column, ColumnId id) {
    return column.id == id && column.version + 1 == columns[id].versions.size() &&
           columns[id].phase == MergedColumn::Phase::kInUse;
  });
}

std::size_t MergedTable::CountShardsBut(const ShardName& shard) const {
  std::size_t count = shards.size() - shards.count(shard);
  for (const auto& [held, alike] : unread) count += alike;
  return count;
}

ShardCounts MergedTable::CountByColumns() const {
  ShardCounts counts = unread;
  for (const auto& [name, shard] : shards) ++counts[shard];
  return counts;
}

std::vector<std::string> MergedTable::ShardsBut(const ShardName& shard) const {
  std::vector<std::string> names;
  for (const auto& [name, other] : shards) {
    if (name != shard) names.push_back(name.ToString());
  }
  return names;
}

// A table that was there before may have columns that no shard has.
std::vector<std::string> MergedTable::ShardsBehind() const {
  std::vector<std::string> names;
  for (const auto& [name, shard] : shards) {
    if (!Knows(shard)) continue;  // PendingShards has it from before another relay's change.
    const auto is_outdated = [this](Shard::Column held) {
      const MergedColumn& column = columns[held.id];
      return column.phase != MergedColumn::Phase::kInUse ||
             held.version + 1 < column.versions.size();
    };
    const auto is_awaited = [this, &own = shard](ColumnId id) {
      return id >= original_columns && columns[id].phase == MergedColumn::Phase::kInUse &&
             !FindHeld(own, id);
    };
    if (std::ranges::any_of(shard.columns, is_outdated) || std::ranges::any_of(order, is_awaited))
      names.push_back(name.ToString());
  }
  return names;
}

void MergedTable::LeaveOutFurtherColumns(Shard& shard, std::size_t columns_in_rows) const {
  for (ColumnId id = original_columns; id > 0 && shard.columns.size() > columns_in_rows; --id)
    std::erase_if(shard.columns, [id](Shard::Column held) { return held.id == id - 1; });
}

// A shard that has not been seen can only have the original columns.
void MergedTable::DropUnusedColumns() {
  const ShardCounts all = CountByColumns();
  for (const ColumnId id : std::vector(order)) {
    const bool may_be_unseen = !knows_all_shards && id < original_columns;
    const auto has_it = [id](const auto& shard) { return FindHeld(shard.first, id) != nullptr; };
    if (columns[id].phase == MergedColumn::Phase::kRetired && !may_be_unseen &&
        std::ranges::none_of(all, has_it))
      Drop(id);
  }
}

void MergedTable::Drop(ColumnId id) {
  columns[id].phase = MergedColumn::Phase::kDropped;
  std::erase(order, id);
}

// A shard's rows must fit, and until it adds a column they get what its ALTER will give them.
schema::Table MergedTable::Definition() const {
  std::vector<bool> is_awaited(columns.size());
  std::vector<bool> may_be_null(columns.size());
  const ShardCounts all = CountByColumns();
  for (const auto& [shard, count] : all) {
    std::vector<bool> is_held(columns.size());
    for (const Shard::Column held : shard.columns) {
      is_held[held.id] = true;
      if (DefinitionOf(held).nullable) may_be_null[held.id] = true;
    }
    for (ColumnId id = original_columns; id < columns.size(); ++id) {
      if (!is_held[id] && !shard.dropped.contains(id)) is_awaited[id] = true;
    }
  }
  schema::Table table = frame;
  const schema::Index* const primary = schema::FindNamed(frame.indexes, "PRIMARY");
  for (const ColumnId id : order) {
    schema::Column& column = table.columns.emplace_back(columns[id].newest());
    const schema::Column& first = columns[id].versions.front().definition;
    for (const auto& [shard, count] : all) {
      if (const Shard::Column* held = FindHeld(shard, id))
        KeepPrecision(column.type, DefinitionOf(*held).type);
    }
    if (is_awaited[id] && first.type.family() == column.type.family())
      column.initial = first.initial;
    column.updates_itself = column.updates_itself && !is_awaited[id];
    column.nullable = (column.nullable || may_be_null[id] || (is_awaited[id] && first.nullable)) &&
                      !column.auto_increment && (primary == nullptr || !primary->Uses(column.name));
  }
  PruneKeys(table);
  return table;
}

schema::TableChange MergedTable::ChangeSince(const MergedTable& earlier) const {
  schema::TableChange change{std::make_shared<const schema::Table>(earlier.Definition()),
                             std::make_shared<const schema::Table>(Definition())};
  for (const ColumnId id : order) {
    const auto was = std::ranges::find(earlier.order, id);
    change.origins.push_back(was == earlier.order.end()
                                 ? std::nullopt
                                 : std::optional<std::size_t>(was - earlier.order.begin()));
  }
  return change;
}

schema::Table MergedTable::DefinitionOf(const Shard& shard) const {
  std::map<std::string, std::string> own_names;
  for (const ColumnId id : order) {
    const Shard::Column* const held = FindHeld(shard, id);
    own_names[columns[id].newest().name] = held == nullptr ? " " : DefinitionOf(*held).name;
  }
  schema::Table table = frame;
  table.RenameColumns([&own_names](const std::string& name) {
    return own_names.contains(name) ? own_names.at(name) : name;
  });
  for (const Shard::Column held : shard.columns) table.columns.push_back(DefinitionOf(held));
  PruneKeys(table);
  return table;
}

// A name that the shard is not known to have is left to the target, which an operator may have
// changed.
Result<TableMap> MergedTable::Map(TableMap layout, const Shard& shard) const {
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    ColumnInfo& logged = layout.columns[i];
    const auto held =
        logged.name.empty()
            ? shard.columns.begin() + static_cast<std::ptrdiff_t>(std::min(i, shard.columns.size()))
            : std::ranges::find_if(shard.columns, [&](Shard::Column each) {
                return schema::SameName(DefinitionOf(each).name, logged.name);
              });
    if (held == shard.columns.end() && !logged.name.empty()) continue;
    if (held == shard.columns.end()) {
      return Status(kShardConflict,
                    fmt::format("the shard's rows in the binlog have {} columns, but the "
                                "definition that binrelay knows for it has {}",
                                layout.columns.size(), shard.columns.size()));
    }
    const schema::Column& was = DefinitionOf(*held);
    const MergedColumn& column = columns[held->id];
    const schema::Column& is = column.newest();
    if (!logged.is_unsigned) logged.is_unsigned = was.type.is_unsigned;
    if (!logged.collation && !was.collation.empty())
      logged.collation = AnyCollationOf(schema::CharsetOf(was.collation));
    logged.name = column.phase == MergedColumn::Phase::kDropped ? kColumnToLeaveOut : is.name;
    if (&was == &is || column.phase == MergedColumn::Phase::kDropped) continue;
    if (!KeepsMembers(was.type, is.type) || !IsOfKindFor(is.type.name, logged.type)) {
      return Status(
          kShardConflict,
          fmt::format("the shard's column {} is still {}, but {} has already changed it to {}, "
                      "which cannot take the old values",
                      was.name, was.type.Sql(), column.versions.back().first_shard, is.type.Sql()));
    }
  }
  return layout;
}

}  // namespace binrelay
