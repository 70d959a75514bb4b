#include "apply/dialect/tidb/obstacles.h"

#include <algorithm>
#include <map>

#include "apply/dialect/tidb/column_change.h"
#include "apply/schema/names.h"

namespace binrelay {
namespace {

// By the names that the columns have before. Only those that are kept are listed.
using ColumnChanges = std::map<std::string, ColumnChange>;

ColumnChanges ChangesOfColumns(const Alteration& alteration) {
  ColumnChanges changes;
  for (const schema::TableDiff::ColumnEdit& edit : alteration.diff.columns) {
    if (edit.from != nullptr && !OnlyRenames(edit))
      changes[edit.from->name] = ChangeOnTiDb(*edit.from, *edit.to);
  }
  // A generated column names no generated one that comes after it.
  for (const schema::Column& column : alteration.before.columns) {
    const auto is_input = [&column](const auto& change) {
      return change.second >= ColumnChange::kRewrite && column.generation.Names(change.first);
    };
    if (std::ranges::any_of(changes, is_input))
      changes.emplace(column.name, ColumnChange::kRecompute);
  }
  return changes;
}

bool IsInTheWay(const schema::Index& index, const ColumnChanges& changes) {
  return std::ranges::any_of(changes, [&index](const auto& change) {
    const auto& [column, way] = change;
    // TiDB rebuilds the other indexes by itself.
    const bool is_rebuilt = way == ColumnChange::kRewrite && !index.is_functional() &&
                            index.kind != schema::Index::Kind::kPrimary;
    return way != ColumnChange::kMetadata && !is_rebuilt && index.Uses(column);
  });
}

bool Serves(const schema::Index& index, const schema::ForeignKey& key) {
  return index.parts.size() >= key.columns.size() &&
         std::equal(key.columns.begin(), key.columns.end(), index.parts.begin(),
                    [](const std::string& column, const schema::KeyPart& part) {
                      return schema::SameName(column, part.column);
                    });
}

void ClearKeys(schema::Table& table, const schema::TableDiff& diff, const ColumnChanges& changes) {
  std::erase_if(table.indexes, [&](const auto& index) { return IsInTheWay(index, changes); });
  const auto is_converted = [&changes](const std::string& column) {
    return changes.contains(column) && changes.at(column) != ColumnChange::kMetadata;
  };
  std::erase_if(table.foreign_keys, [&](const schema::ForeignKey& key) {
    const auto stays = [&](const schema::Index& index) {
      return Serves(index, key) &&
             std::ranges::count(diff.dropped_indexes, index.name, &schema::Index::name) == 0;
    };
    return std::ranges::any_of(key.columns, is_converted) ||
           std::ranges::none_of(table.indexes, stays);
  });
  std::erase_if(table.checks, [&](const schema::Check& check) {
    return std::ranges::any_of(check.condition.Columns(), is_converted);
  });
}

}  // namespace

ClearedTable WithoutObstacles(const Alteration& alteration) {
  const schema::Table& before = alteration.before;
  const ColumnChanges changes = ChangesOfColumns(alteration);
  ClearedTable cleared{before};
  schema::Table& table = cleared.table;
  ClearKeys(table, alteration.diff, changes);
  const auto blocks_partitions = [&before](const auto& change) {
    return change.second == ColumnChange::kRewrite ||
           (change.second != ColumnChange::kMetadata &&
            before.partitioning.scheme.arguments.Names(change.first));
  };
  if (std::ranges::any_of(changes, blocks_partitions)) table.partitioning = {};
  std::erase_if(table.columns, [&changes](const schema::Column& column) {
    return changes.contains(column.name) && changes.at(column.name) == ColumnChange::kRecompute;
  });
  cleared.origins = schema::OriginsByName(before, table);

  schema::Table under_old_names = alteration.after;
  for (const schema::TableDiff::ColumnEdit& edit : alteration.diff.columns) {
    const auto place = static_cast<std::size_t>(edit.to - alteration.after.columns.data());
    under_old_names.columns[place].name = edit.from != nullptr ? edit.from->name : "";
  }
  cleared.onward = schema::OriginsByName(table, under_old_names);
  return cleared;
}

}  // namespace binrelay
