#include "apply/sync/merge/shard_edits.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/print.h"
#include "apply/schema/table_diff.h"
#include "apply/sync/reasons.h"
#include "base/checksum.h"
#include "base/text.h"

namespace binrelay {
namespace {

// The same for 0, '0' and 0.00 in a numeric column.
std::string DefaultOutline(const schema::Column& column) {
  const schema::Default& initial = column.initial;
  if (initial.kind == schema::Default::Kind::kNow) return "now";
  std::string text = initial.value.Outline();
  if (initial.kind != schema::Default::Kind::kLiteral) return text;
  if (text == "true" || text == "false") return text == "true" ? "=1" : "=0";
  std::erase(text, '\'');
  if (column.type.family() <= schema::DataType::Family::kFloating && Contains(text, ".") &&
      !Contains(text, "e")) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  return "=" + text;
}

// Whether rows of the one are rows of the other. Sources of different series differ in their
// collations.
bool HasSameValues(const schema::Column& a, const schema::Column& b) {
  return schema::SameName(a.name, b.name) && EqualsIgnoreCase(a.type.Sql(), b.type.Sql()) &&
         schema::CharsetOf(a.collation) == schema::CharsetOf(b.collation);
}

bool IsSameColumn(const schema::Column& a, const schema::Column& b) {
  return HasSameValues(a, b) && a.type == b.type && a.nullable == b.nullable &&
         DefaultOutline(a) == DefaultOutline(b) && a.updates_itself == b.updates_itself &&
         a.auto_increment == b.auto_increment && a.generation.Outline() == b.generation.Outline();
}

bool IsVersion(const ColumnVersion& version, const schema::Column& column) {
  return (version.is_approximate ? HasSameValues : IsSameColumn)(version.definition, column);
}

std::string DropIdentity(std::string_view what, const std::string& name) {
  return fmt::format("drop {} {}", what, schema::FoldCase(name));
}

Status ShardConflict(std::string why) { return {kShardConflict, std::move(why)}; }

std::string Shown(const schema::Column& column) {
  return schema::ColumnSql(column, Flavor::kMySql);
}

class ShardEditor {
  using Phase = MergedColumn::Phase;

 public:
  ShardEditor(MergedTable& merged, const ShardName& name, const schema::TableChange& change)
      : merged_(merged),
        name_(name.ToString()),
        shard_(merged.shards.at(name)),
        change_(change),
        before_(*change.before),
        after_(*change.after),
        diff_(schema::TableDiff::Between(before_, after_, change.origins)) {}

  Result<std::vector<ColumnId>> Run() {
    Reconcile();
    std::map<ColumnId, std::string> old_names;
    for (const ColumnId id : merged_.order) old_names[id] = merged_.columns[id].newest().name;
    DropKeys();
    TRY(EditColumns());
    TRY(FreeNames());
    RenameInFrame(old_names);
    TRY(AddKeys());
    EditOptions();
    return std::move(added_);
  }

 private:
  // After `skip`, the shard has changed without us. The operator has then seen to the target.
  void Reconcile() {
    std::vector<Shard::Column> held;
    for (const schema::Column& column : before_.columns) {
      const auto is_it = [&](Shard::Column each) {
        return schema::SameName(merged_.DefinitionOf(each).name, column.name);
      };
      const std::vector<Shard::Column> present = std::ranges::any_of(shard_.columns, is_it)
                                                     ? shard_.columns
                                                     : merged_.PresentShard().columns;
      const auto found = std::ranges::find_if(present, is_it);
      held.push_back(found != present.end() ? *found : NewColumn(column, held));
    }
    shard_.columns = std::move(held);
  }

  Shard::Column NewColumn(const schema::Column& column, const std::vector<Shard::Column>& earlier) {
    merged_.columns.push_back({{{column, name_}}});
    PlaceAfter(merged_.columns.size() - 1, earlier);
    return {merged_.columns.size() - 1};
  }

  // After the last of `earlier` that the target has.
  void PlaceAfter(ColumnId id, const std::vector<Shard::Column>& earlier) {
    std::vector<ColumnId>& order = merged_.order;
    std::erase(order, id);
    auto place = order.begin();
    for (const Shard::Column column : earlier) {
      if (const auto found = std::ranges::find(order, column.id); found != order.end())
        place = found + 1;
    }
    order.insert(place, id);
  }

  Status EditColumns() {
    for (const schema::Column* column : diff_.dropped_columns) {
      const ColumnId id =
          shard_.columns[static_cast<std::size_t>(column - before_.columns.data())].id;
      shard_.dropped.insert(id);
      just_dropped_.insert(id);
      if (merged_.columns[id].phase == Phase::kInUse) merged_.columns[id].phase = Phase::kRetired;
    }
    std::vector<Shard::Column> held;
    auto edit = diff_.columns.begin();
    for (std::size_t i = 0; i < after_.columns.size(); ++i) {
      const bool is_edited = edit != diff_.columns.end() && edit->to == &after_.columns[i];
      if (!change_.origins[i]) {
        TRY_ASSIGN(const Shard::Column added, AddColumn(after_.columns[i], held));
        added_.push_back(held.emplace_back(added).id);
      } else {
        Shard::Column column = shard_.columns[*change_.origins[i]];
        if (is_edited) TRY(ChangeColumn(column, *edit->from, *edit->to));
        if (is_edited && edit->after && merged_.columns[column.id].phase != Phase::kDropped)
          PlaceAfter(column.id, held);
        held.push_back(column);
      }
      edit += is_edited ? 1 : 0;
    }
    shard_.columns = std::move(held);
    merged_.DropUnusedColumns();
    return Status::Ok();
  }

  // The shard's rows have what the first shard's ALTER gave them, so its own must give the same.
  Result<Shard::Column> AddColumn(const schema::Column& column,
                                  const std::vector<Shard::Column>& earlier) {
    for (const ColumnId id : merged_.order) {
      const auto has_id = [id](Shard::Column held) { return held.id == id; };
      if (shard_.dropped.contains(id) || std::ranges::any_of(shard_.columns, has_id) ||
          std::ranges::any_of(earlier, has_id))
        continue;
      const std::vector<ColumnVersion>& versions = merged_.columns[id].versions;
      const ColumnVersion& first = versions.front();
      // A table that was there before may have been given the column ahead of its shards.
      if (id < merged_.original_columns && schema::SameName(first.definition.name, column.name))
        return Shard::Column{id};
      for (std::size_t version = 0; version < versions.size(); ++version) {
        const bool fills_alike =
            first.is_approximate || (DefaultOutline(first.definition) == DefaultOutline(column) &&
                                     first.definition.nullable == column.nullable);
        if (fills_alike && IsVersion(versions[version], column)) return Shard::Column{id, version};
      }
      if (schema::SameName(first.definition.name, column.name) &&
          schema::SameName(versions.back().definition.name, column.name)) {
        return ShardConflict(fmt::format("the shard adds the column {}, but {} added it as {}",
                                         Shown(column), first.first_shard,
                                         Shown(first.definition)));
      }
    }
    return NewColumn(column, earlier);
  }

  Status ChangeColumn(Shard::Column& held, const schema::Column& from, const schema::Column& to) {
    std::vector<ColumnVersion>& versions = merged_.columns[held.id].versions;
    const bool is_newest = held.version + 1 == versions.size();
    if (IsSameColumn(from, to)) {  // No row depends on what changes, such as the comment.
      if (is_newest) versions.back().definition = to;
      return Status::Ok();
    }
    for (std::size_t later = held.version + 1; later < versions.size(); ++later) {
      if (!IsVersion(versions[later], to)) continue;
      held.version = later;
      return Status::Ok();
    }
    if (!is_newest) {
      const ColumnVersion& next = versions[held.version + 1];
      return ShardConflict(
          fmt::format("the shard changes its column {} to {}, but {} changed it to {}", from.name,
                      Shown(to), next.first_shard, Shown(next.definition)));
    }
    if (held.version > 0 && IsSameColumn(versions[held.version - 1].definition, to) &&
        !IsHeldByAnother(held)) {  // It was only tried.
      versions.pop_back();
      --held.version;
      return Status::Ok();
    }
    versions.push_back({to, name_});
    ++held.version;
    return Status::Ok();
  }

  bool IsHeldByAnother(Shard::Column held) const {
    const auto holds = [held](const ShardColumns& shard) {
      return std::ranges::count(shard.columns, held) > 0;
    };
    std::size_t holders = 0;
    for (const auto& [shard, count] : merged_.CountByColumns()) holders += holds(shard) ? count : 0;
    return holders > (holds(shard_) ? 1U : 0U);
  }

  // A statement that drops a column and reuses its name cannot wait for the other shards. Their
  // values are left out until they send it too.
  Status FreeNames() {
    for (const ColumnId id : std::vector(merged_.order)) {
      const std::string& name = merged_.columns[id].newest().name;
      const auto is_namesake = [&](ColumnId other) {
        return other != id && schema::SameName(merged_.columns[other].newest().name, name);
      };
      const auto namesake = std::ranges::find_if(merged_.order, is_namesake);
      if (namesake == merged_.order.end() || just_dropped_.contains(*namesake)) continue;
      if (!just_dropped_.contains(id) || MayHaveMissedReuse(id)) {
        return ShardConflict(fmt::format(
            "the shard gives a column the name {}, but another column of {} still has that name. "
            "Resume once the other shards have dropped or renamed that column",
            name, merged_.frame.name.ToString()));
      }
      merged_.Drop(id);
    }
    return Status::Ok();
  }

  // Whether the name had been reused before the shard joined, so that it may only be catching up.
  bool MayHaveMissedReuse(ColumnId id) const {
    for (ColumnId other = 0; other < id; ++other) {
      const MergedColumn& column = merged_.columns[other];
      const bool is_alike = IsSameColumn(column.newest(), merged_.columns[id].newest());
      if (column.phase == Phase::kDropped && is_alike && !shard_.dropped.contains(other))
        return true;
    }
    return false;
  }

  void RenameInFrame(const std::map<ColumnId, std::string>& old_names) {
    std::map<std::string, std::string> new_names;
    for (const auto& [id, name] : old_names) new_names[name] = merged_.columns[id].newest().name;
    merged_.frame.RenameColumns([&](const std::string& name) {
      return new_names.contains(name) ? new_names.at(name) : name;
    });
  }

  // Counting keeps a shard that is behind from undoing what another has done since.
  bool IsFirstToSend(const std::string& identity) {
    const std::uint64_t digest = Xxh3(identity);
    const std::uint64_t count = ++shard_.sent[digest];
    std::uint64_t& applied = merged_.applied[digest];
    return std::exchange(applied, std::max(applied, count)) < count;
  }

  template <class Element>
  void DropKey(std::string_view what, const Element& dropped, std::vector<Element>& elements) {
    if (!IsFirstToSend(DropIdentity(what, dropped.name))) return;
    std::erase_if(elements,
                  [&](const Element& each) { return schema::SameName(each.name, dropped.name); });
  }

  void DropKeys() {
    schema::Table& frame = merged_.frame;
    for (const schema::Index* index : diff_.dropped_indexes)
      DropKey("index", *index, frame.indexes);
    for (const auto& [from, to] : diff_.altered_indexes) DropKey("index", *from, frame.indexes);
    for (const schema::ForeignKey* key : diff_.dropped_foreign_keys)
      DropKey("foreign key", *key, frame.foreign_keys);
    for (const schema::Check* check : diff_.dropped_checks) DropKey("check", *check, frame.checks);
  }

  // `mapped` is `own` with the target's names of the columns. One that the table has under another
  // name is not added again.
  template <class Element, class Print>
  Status AddKey(const Element* added, const std::vector<Element>& own,
                const std::vector<Element>& mapped, std::vector<Element>& elements, Print print) {
    Element element = mapped[static_cast<std::size_t>(added - own.data())];
    if (!IsFirstToSend(print(*added))) return Status::Ok();
    for (Element present : elements) {
      const bool has_name =
          schema::SameName(std::exchange(present.name, element.name), element.name);
      if (print(present) == print(element)) return Status::Ok();
      if (has_name)
        return ShardConflict(
            fmt::format("the shard adds {}, but the merged table already has {} under that name",
                        print(element), print(present)));
    }
    elements.push_back(std::move(element));
    return Status::Ok();
  }

  Status AddKeys() {
    schema::Table mapped = after_;
    mapped.RenameColumns([this](const std::string& name) {
      const schema::Column* const column = schema::FindNamed(after_.columns, name);
      if (column == nullptr) return name;
      return merged_
          .columns[shard_.columns[static_cast<std::size_t>(column - after_.columns.data())].id]
          .newest()
          .name;
    });
    schema::Table& frame = merged_.frame;
    std::vector<const schema::Index*> indexes = diff_.added_indexes;
    for (const auto& [from, to] : diff_.altered_indexes) indexes.push_back(to);
    const auto print_index = [](const schema::Index& index) {
      return schema::IndexSql(index, Flavor::kMySql);
    };
    for (const schema::Index* index : indexes)
      TRY(AddKey(index, after_.indexes, mapped.indexes, frame.indexes, print_index));
    for (const schema::ForeignKey* key : diff_.added_foreign_keys) {
      TRY(AddKey(key, after_.foreign_keys, mapped.foreign_keys, frame.foreign_keys,
                 schema::ForeignKeySql));
    }
    const auto print_check = [](const schema::Check& check) {
      return fmt::format("CONSTRAINT {} CHECK ({})", check.name, check.condition.Outline());
    };
    for (const schema::Check* check : diff_.added_checks)
      TRY(AddKey(check, after_.checks, mapped.checks, frame.checks, print_check));

    const bool is_repartitioned =
        before_.partitioning.partitions != after_.partitioning.partitions ||
        before_.partitioning.scheme.method != after_.partitioning.scheme.method ||
        (diff_.columns.empty() && before_.partitioning != after_.partitioning);
    if (is_repartitioned && !RepeatsPartition() &&
        IsFirstToSend(schema::PartitioningSql(after_.partitioning)))
      frame.partitioning = mapped.partitioning;
    return Status::Ok();
  }

  // As when the shard's definition was taken from a target that had the new partition already.
  bool RepeatsPartition() const {
    std::set<std::string> names;
    return !std::ranges::all_of(
        after_.partitioning.partitions,
        [&names](const schema::Partition& each) { return names.insert(each.name).second; });
  }

  void EditOptions() {
    schema::Table& frame = merged_.frame;
    if (before_.collation != after_.collation && IsFirstToSend("collate " + after_.collation))
      frame.collation = after_.collation;
    for (const auto& [name, value] : before_.options) {
      if (!after_.options.contains(name) && IsFirstToSend(DropIdentity("option", name)))
        frame.options.erase(name);
    }
    for (const auto& [name, value] : after_.options) {
      const bool is_changed = !before_.options.contains(name) || before_.options.at(name) != value;
      if (is_changed && IsFirstToSend(name + " = " + value)) frame.options[name] = value;
    }
  }

  MergedTable& merged_;
  std::string name_;
  Shard& shard_;
  const schema::TableChange& change_;
  const schema::Table& before_;
  const schema::Table& after_;
  schema::TableDiff diff_;
  std::set<ColumnId> just_dropped_;
  std::vector<ColumnId> added_;
};

// The newest version that the column is, of a column that the target has if there is one. A table
// that was there before may have wider types.
std::optional<Shard::Column> FindInHistory(const MergedTable& merged, const Shard& shard,
                                           const schema::Column& column) {
  std::optional<Shard::Column> best;
  int best_rank = 0;
  for (ColumnId id = 0; id < merged.columns.size(); ++id) {
    if (std::ranges::count(shard.columns, id, &Shard::Column::id) > 0) continue;
    const MergedColumn& candidate = merged.columns[id];
    for (std::size_t version = 0; version < candidate.versions.size(); ++version) {
      const schema::Column& definition = candidate.versions[version].definition;
      const bool is_loose =
          !merged.knows_all_shards && id < merged.original_columns && version == 0;
      const int likeness = IsSameColumn(definition, column)                             ? 3
                           : HasSameValues(definition, column)                          ? 2
                           : is_loose && schema::SameName(definition.name, column.name) ? 1
                                                                                        : 0;
      const int rank = likeness * 2 + (candidate.phase == MergedColumn::Phase::kDropped ? 0 : 1);
      if (likeness == 0 || rank < best_rank) continue;
      best = {id, version};
      best_rank = rank;
    }
  }
  return best;
}

// A column that the target has dropped comes back for the new shard, unless its name is taken.
void Revive(MergedTable& merged, ColumnId id) {
  MergedColumn& column = merged.columns[id];
  const auto has_name = [&](ColumnId other) {
    return schema::SameName(merged.columns[other].newest().name, column.newest().name);
  };
  if (column.phase != MergedColumn::Phase::kDropped || std::ranges::any_of(merged.order, has_name))
    return;
  column.phase = MergedColumn::Phase::kRetired;
  merged.order.push_back(id);
}

}  // namespace

Status AddShard(MergedTable& merged, const ShardName& name, const schema::Table& table) {
  Shard shard;
  for (const schema::Column& column : table.columns) {
    const std::optional<Shard::Column> found = FindInHistory(merged, shard, column);
    if (!found)
      return ShardConflict(
          fmt::format("the shard has the column {}, which the merged table lacks", Shown(column)));
    shard.columns.push_back(*found);
    Revive(merged, found->id);
  }
  for (ColumnId id = 0; id < merged.original_columns; ++id) {
    if (std::ranges::count(shard.columns, id, &Shard::Column::id) > 0) continue;
    if (merged.columns[id].phase != MergedColumn::Phase::kInUse) {
      shard.dropped.insert(id);
    } else if (merged.knows_all_shards) {
      return ShardConflict(fmt::format("the shard lacks the column {}, which the merged table has",
                                       Shown(merged.columns[id].newest())));
    }
  }
  merged.shards[name] = std::move(shard);
  return Status::Ok();
}

Result<std::vector<ColumnId>> AlterShard(MergedTable& merged, const ShardName& name,
                                         const schema::TableChange& change) {
  return ShardEditor(merged, name, change).Run();
}

bool HasDroppedForeignKey(const MergedTable& merged, const std::string& name) {
  return merged.applied.contains(Xxh3(DropIdentity("foreign key", name)));
}

}  // namespace binrelay
