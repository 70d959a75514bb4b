#pragma once

// What is known of one table of the target and of the shards, that is, source tables, that fill it.
//
// Each shard makes its changes at its own time. Every column has a history: the first shard to
// change it adds a version, and the target follows at once, except that it keeps what the rows of
// the other shards still need. A shard's rows are mapped from its own columns to the target's.

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "apply/schema/catalogue.h"
#include "apply/schema/server_version.h"

namespace binrelay {

struct ShardName {
  std::string source;
  TableName table;

  std::string ToString() const { return source + ":" + table.ToString(); }
  friend auto operator<=>(const ShardName&, const ShardName&) = default;
};

// How often each change, by its digest, has come.
using ChangeCounts = std::map<std::uint64_t, std::uint64_t>;

struct ColumnVersion {
  schema::Column definition;
  std::string first_shard;
  bool is_approximate = false;  // Only its name and its type are known.
};

struct MergedColumn {
  enum class Phase {
    kInUse,
    kRetired,  // Some shard has dropped it, and the target keeps it for the others.
    kDropped,  // From the target. A shard that still has it has its values left out.
  };

  std::vector<ColumnVersion> versions;
  Phase phase = Phase::kInUse;
  bool is_fill_accepted = false;  // An operator has let all shards' rows get the first one's time.

  const schema::Column& newest() const { return versions.back().definition; }
};

// A place in MergedTable::columns.
using ColumnId = std::size_t;

// Which columns a shard has. Most shards of a table are alike in this.
struct ShardColumns {
  struct Column {
    ColumnId id = 0;
    std::size_t version = 0;

    friend auto operator<=>(const Column&, const Column&) = default;
  };

  std::vector<Column> columns;  // In its own order.
  std::set<ColumnId> dropped;

  friend auto operator<=>(const ShardColumns&, const ShardColumns&) = default;
};

// How many shards have each.
using ShardCounts = std::map<ShardColumns, std::size_t>;

struct Shard : ShardColumns {
  ChangeCounts sent;      // Of keys and options.
  std::string last_step;  // So that a step that is read again does not count again.
  std::vector<std::string>
      ghost_changes;  // Made to its ghost table, and due when that is swapped in.
};

struct MergedTable {
  // In the last two, the target's table may be either as it was or as it is to be.
  enum class Phase { kSteady, kCreating, kAltering };

  Phase phase = Phase::kSteady;
  std::string owner;  // Unless it is steady, the source whose DDL is under way.
  // The definition less its columns, in the source's terms. It is not known until it has been read.
  schema::Table frame;
  std::vector<MergedColumn> columns;  // All that it has ever had.
  std::vector<ColumnId> order;        // Those that the target has.
  std::size_t original_columns = 0;   // The first ones, with which it began.
  // Of a table with many shards only a few are read, so that one shard's change costs the same
  // however many there are. Those include the shard whose statement or rows are being applied.
  std::map<ShardName, Shard> shards;
  ShardCounts unread;
  bool has_shard_rows = false;  // Whether the store keeps the shards apart from the rest.
  // False if the table was there before binrelay, so that it may hold rows of shards not seen yet.
  bool knows_all_shards = true;
  ChangeCounts applied;
  // What online schema changes have left behind and users have renamed, and of which shard each is.
  std::map<ShardName, ShardName> leftovers;

  // Forgets all history. Every shard then has this definition. None may be unread.
  void StartFrom(schema::Table table);
  // A shard that has the original columns, or the present ones.
  Shard OriginalShard() const;
  Shard PresentShard() const;

  bool BelongsTo(const ShardName& shard) const {
    return knows_all_shards && shards.contains(shard) && !HasShardsBut(shard);
  }
  bool HasShardsBut(const ShardName& shard) const { return CountShardsBut(shard) > 0; }
  std::size_t CountShardsBut(const ShardName& shard) const;
  // Read or not.
  ShardCounts CountByColumns() const;
  // Whether its history has all these columns.
  bool Knows(const ShardColumns& shard) const;
  // Whether the shard has just the target's columns.
  bool IsLevel(const Shard& shard) const;
  // These two name only shards that have been read.
  std::vector<std::string> ShardsBut(const ShardName& shard) const;
  std::vector<std::string> ShardsBehind() const;
  const schema::Column& DefinitionOf(Shard::Column column) const {
    return columns[column.id].versions[column.version].definition;
  }

  // A table that was there before may have columns at its end that a shard lacks. Only the number
  // of columns in its rows shows that.
  void LeaveOutFurtherColumns(Shard& shard, std::size_t columns_in_rows) const;
  // Drops the retired columns that no shard can have any more.
  void DropUnusedColumns();
  void Drop(ColumnId id);
  // The table that the target is to have, and the change that leads there from an earlier state.
  schema::Table Definition() const;
  schema::TableChange ChangeSince(const MergedTable& earlier) const;
  // One shard's own, under the destination's name. Its keys are those of the target.
  schema::Table DefinitionOf(const Shard& shard) const;

  // A shard's layout with the names that its columns have on the target.
  Result<TableMap> Map(TableMap layout, const Shard& shard) const;
};

}  // namespace binrelay
