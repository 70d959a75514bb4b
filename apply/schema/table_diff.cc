#include "apply/schema/table_diff.h"

#include <algorithm>
#include <map>
#include <set>

#include "apply/schema/names.h"

namespace binrelay::schema {
namespace {

// Which columns can stay where they are: the longest run that keeps its old order.
std::vector<bool> ColumnsThatStay(const ColumnOrigins& origins) {
  std::vector<std::size_t> ends;  // For each length, the run that ends in the lowest origin.
  std::vector<std::optional<std::size_t>> previous(origins.size());
  for (std::size_t i = 0; i < origins.size(); ++i) {
    if (!origins[i]) continue;
    const auto end =
        std::ranges::lower_bound(ends, origins[i], {}, [&](std::size_t at) { return origins[at]; });
    if (end != ends.begin()) previous[i] = end[-1];
    (end == ends.end() ? ends.emplace_back() : *end) = i;
  }
  std::vector<bool> stays(origins.size());
  for (auto at = ends.empty() ? std::nullopt : std::optional(ends.back()); at; at = previous[*at]) {
    stays[*at] = true;
  }
  return stays;
}

void DiffColumns(const Table& before, const Table& after, const ColumnOrigins& origins,
                 TableDiff& diff) {
  const std::vector<bool> stays = ColumnsThatStay(origins);
  std::vector<bool> is_kept(before.columns.size());
  for (std::size_t i = 0; i < after.columns.size(); ++i) {
    TableDiff::ColumnEdit edit{origins[i] ? &before.columns[*origins[i]] : nullptr,
                               &after.columns[i]};
    if (origins[i]) is_kept[*origins[i]] = true;
    if (!stays[i]) edit.after = i == 0 ? "" : after.columns[i - 1].name;
    if (edit.after || *edit.from != *edit.to) diff.columns.push_back(std::move(edit));
  }
  for (std::size_t i = 0; i < before.columns.size(); ++i) {
    if (!is_kept[i]) diff.dropped_columns.push_back(&before.columns[i]);
  }
}

// `renamed` is `before` with the columns' new names.
template <class Element>
void DiffByName(const std::vector<Element>& before, const std::vector<Element>& renamed,
                const std::vector<Element>& after, std::vector<const Element*>& dropped,
                std::vector<const Element*>& added) {
  std::map<std::string_view, const Element*> named;
  for (const Element& element : after) named[element.name] = &element;
  std::set<const Element*> kept;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const auto found = named.find(renamed[i].name);
    if (found != named.end() && *found->second == renamed[i]) {
      kept.insert(found->second);
    } else {
      dropped.push_back(&before[i]);
    }
  }
  for (const Element& element : after) {
    if (!kept.contains(&element)) added.push_back(&element);
  }
}

// A name that is in use on either side is not moved, so that the order of the renames cannot
// matter.
void FindAlteredIndexes(const Table& before, const Table& renamed, const Table& after,
                        TableDiff& diff) {
  std::erase_if(diff.dropped_indexes, [&](const Index* dropped) {
    const Index& was = renamed.indexes[static_cast<std::size_t>(dropped - before.indexes.data())];
    const auto added = std::ranges::find_if(diff.added_indexes, [&](const Index* index) {
      Index same = *index;
      same.name = was.name;
      same.is_implicit = was.is_implicit;
      if (index->name == was.name) same.is_invisible = was.is_invisible;
      const bool is_free =
          !FindNamed(before.indexes, index->name) && !FindNamed(after.indexes, was.name);
      return same == was && (index->name == was.name || is_free);
    });
    if (added == diff.added_indexes.end()) return false;
    if ((*added)->name != was.name || (*added)->is_invisible != was.is_invisible) {
      diff.altered_indexes.emplace_back(dropped, *added);
    }
    diff.added_indexes.erase(added);
    return true;
  });
}

}  // namespace

TableDiff TableDiff::Between(const Table& before, const Table& after,
                             const ColumnOrigins& origins) {
  TableDiff diff;
  DiffColumns(before, after, origins, diff);

  // No name ends in a space, so what uses a dropped column equals nothing.
  std::map<std::string, std::string> new_names;
  for (const Column* column : diff.dropped_columns) new_names[column->name] = " ";
  for (const ColumnEdit& edit : diff.columns) {
    if (edit.from != nullptr) new_names[edit.from->name] = edit.to->name;
  }
  Table renamed = before;
  renamed.RenameColumns([&new_names](const std::string& name) {
    return new_names.contains(name) ? new_names.at(name) : name;
  });
  // MySQL renames no column that an expression names.
  for (std::size_t i = 0; i < before.checks.size(); ++i) {
    if (renamed.checks[i] != before.checks[i]) renamed.checks[i].name = " ";
  }

  DiffByName(before.indexes, renamed.indexes, after.indexes, diff.dropped_indexes,
             diff.added_indexes);
  FindAlteredIndexes(before, renamed, after, diff);
  DiffByName(before.foreign_keys, renamed.foreign_keys, after.foreign_keys,
             diff.dropped_foreign_keys, diff.added_foreign_keys);
  DiffByName(before.checks, renamed.checks, after.checks, diff.dropped_checks, diff.added_checks);
  return diff;
}

ColumnOrigins OriginsByName(const Table& before, const Table& after) {
  std::map<std::string, std::size_t> positions;
  for (std::size_t i = 0; i < before.columns.size(); ++i) {
    positions[FoldCase(before.columns[i].name)] = i;
  }
  ColumnOrigins origins;
  for (const Column& column : after.columns) {
    const auto found = positions.find(FoldCase(column.name));
    origins.push_back(found == positions.end() ? std::nullopt : std::optional(found->second));
  }
  return origins;
}

}  // namespace binrelay::schema
