#include "apply/sync/merge/first_format.h"

#include <algorithm>

#include "apply/schema/collations.h"
#include "apply/schema/interpret.h"
#include "apply/schema/names.h"
#include "base/record_codec.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

// Names of columns are in lower case throughout.
struct OldColumn {
  std::string name;
  std::string declared;
  bool is_unsigned = false;
  std::uint16_t collation = 0;  // Any of its character set on the source. 0 unless it holds text.

  friend bool operator==(const OldColumn&, const OldColumn&) = default;
};

struct OldVersion {
  std::vector<OldColumn> columns;
  std::string change;
  std::string first_shard;
  std::map<std::string, std::string> renamed;
  std::set<std::string> dropped;
};

struct OldShard {
  std::size_t version = 0;
  ChangeCounts sent;
  std::string last_step;
  std::vector<std::string> ghost_changes;
};

struct OldTable {
  std::vector<OldVersion> versions;
  std::map<ShardName, OldShard> shards;
  bool knows_all_shards = true;
  ChangeCounts applied;
  std::set<std::string> retired;
  std::string busy_source;
};

struct OldLayout {
  static auto Of(Is<ShardName> auto& x) {
    return std::tie(x.source, x.table.schema, x.table.table);
  }
  static auto Of(Is<OldColumn> auto& x) {
    return std::tie(x.name, x.declared, x.is_unsigned, x.collation);
  }
  static auto Of(Is<OldVersion> auto& x) {
    return std::tie(x.columns, x.change, x.first_shard, x.renamed, x.dropped);
  }
  static auto Of(Is<OldShard> auto& x) {
    return std::tie(x.version, x.sent, x.last_step, x.ghost_changes);
  }
  static auto Of(Is<OldTable> auto& x) {
    return std::tie(x.versions, x.shards, x.knows_all_shards, x.applied, x.retired, x.busy_source);
  }
};

Result<OldTable> DecodeOldTable(Bytes stored) {
  ByteReader in(stored);
  in.Varint();
  OldTable table;
  RecordCodec<OldLayout>::Get(in, table);
  const auto is_known = [&table](const auto& shard) {
    return shard.second.version < std::max<std::size_t>(table.versions.size(), 1);
  };
  return in.finished() && std::ranges::all_of(table.shards, is_known)
             ? Result<OldTable>(std::move(table))
             : MalformedShards();
}

// `like` with the old column's name, type and character set.
schema::Column Approximate(const OldColumn& old, schema::Column like) {
  const auto create = Statement::Parse(
      {.sql = "CREATE TABLE d.t (c " + old.declared + ") CHARSET ascii"}, Flavor::kMySql);
  const schema::Table parsed =
      create.ok() ? schema::InterpretDefinition(*create, {}) : schema::Table();
  if (!schema::SameName(like.name, old.name)) like.name = old.name;
  if (!parsed.columns.empty() && !EqualsIgnoreCase(like.type.Sql(), parsed.columns[0].type.Sql()))
    like.type = parsed.columns[0].type;
  const std::string_view charset = CharsetOfCollation(old.collation);
  if (schema::CharsetOf(like.collation) != charset)
    like.collation = charset.empty() ? "" : schema::DefaultCollationOf(charset, {});
  return like;
}

// Follows each column through the versions.
class HistoryReader {
 public:
  HistoryReader(const OldTable& old, MergedTable& table) : old_(old), table_(table) {}

  void Run(const schema::Table& on_target) {
    for (const OldVersion& version : old_.versions) shards_by_version_.push_back(Advance(version));
    table_.original_columns = old_.versions.front().columns.size();
    table_.frame = on_target;
    table_.frame.columns.clear();
    table_.columns.resize(histories_.size());
    for (const schema::Column& column : on_target.columns) Match(column);
    for (ColumnId id = 0; id < histories_.size(); ++id) {
      if (!table_.columns[id].versions.empty()) continue;
      const bool is_in_use = IsInUse(id);
      Fill(id, {}, is_in_use ? MergedColumn::Phase::kInUse : MergedColumn::Phase::kDropped);
      if (is_in_use) table_.order.push_back(id);
    }
    for (auto& [name, shard] : table_.shards) {
      const Shard& at_version = shards_by_version_[old_.shards.at(name).version];
      shard.columns = at_version.columns;
      shard.dropped = at_version.dropped;
    }
  }

 private:
  using History = std::vector<std::pair<OldColumn, std::string>>;  // With the first shard of each.

  Shard Advance(const OldVersion& version) {
    Shard shard = shards_by_version_.empty() ? Shard() : shards_by_version_.back();
    std::map<std::string, Shard::Column> kept;
    for (const Shard::Column held : std::exchange(shard.columns, {})) {
      const std::string& name = histories_[held.id].back().first.name;
      if (version.dropped.contains(name)) {
        shard.dropped.insert(held.id);
      } else {
        kept[version.renamed.contains(name) ? version.renamed.at(name) : name] = held;
      }
    }
    for (const OldColumn& column : version.columns) {
      const ColumnId id = kept.contains(column.name) ? kept.at(column.name).id : histories_.size();
      if (id == histories_.size()) histories_.emplace_back();
      History& history = histories_[id];
      if (history.empty() || history.back().first != column)
        history.emplace_back(column, version.first_shard);
      shard.columns.push_back({id, history.size() - 1});
    }
    return shard;
  }

  // A column of no version comes from an ALTER that was under way, which is then made again. One
  // that such an ALTER has dropped or renamed is still in use.
  void Match(const schema::Column& column) {
    for (ColumnId id = histories_.size(); id-- > 0;) {
      const std::string& name = histories_[id].back().first.name;
      const bool is_in_use = IsInUse(id);
      if (!schema::SameName(name, column.name) || (!is_in_use && !old_.retired.contains(name)))
        continue;
      table_.order.push_back(id);
      return Fill(id, column,
                  is_in_use ? MergedColumn::Phase::kInUse : MergedColumn::Phase::kRetired);
    }
  }

  bool IsInUse(ColumnId id) const {
    return std::ranges::count(shards_by_version_.back().columns, id, &Shard::Column::id) > 0;
  }

  void Fill(ColumnId id, const schema::Column& like, MergedColumn::Phase phase) {
    table_.columns[id].phase = phase;
    for (const auto& [column, shard] : histories_[id])
      table_.columns[id].versions.push_back({Approximate(column, like), shard, true});
  }

  const OldTable& old_;
  MergedTable& table_;
  std::vector<History> histories_;
  std::vector<Shard> shards_by_version_;
};

}  // namespace

// Its counts are of statements' texts. Without them, a key that the table has is still not added
// again.
Result<MergedTable> MigrateMergedTable(Bytes stored, const schema::Table* on_target) {
  TRY_ASSIGN(const OldTable old, DecodeOldTable(stored));
  MergedTable table{.phase = old.busy_source.empty() ? MergedTable::Phase::kSteady
                             : old.versions.empty()  ? MergedTable::Phase::kCreating
                                                     : MergedTable::Phase::kAltering,
                    .owner = old.busy_source,
                    .knows_all_shards = old.knows_all_shards};
  for (const auto& [name, shard] : old.shards)
    table.shards[name] = {.last_step = shard.last_step, .ghost_changes = shard.ghost_changes};
  if (on_target != nullptr && on_target->has_definition() && !old.versions.empty())
    HistoryReader(old, table).Run(*on_target);
  return table;
}

Result<SharedView> MigrateSharedView(Bytes stored) {
  TRY_ASSIGN(const OldTable old, DecodeOldTable(stored));
  SharedView view{.applied = old.applied};
  for (const auto& [name, shard] : old.shards) view.senders[name] = {shard.sent, shard.last_step};
  return view;
}

}  // namespace binrelay
