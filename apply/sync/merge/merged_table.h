#pragma once

// What is known of one table of the target and of the shards, that is, source tables, that fill it.
//
// The shards make the same changes of columns in the same order, each at its own time. The first to
// send one adds a version, and the target follows at once, except that a column stays until every
// shard has dropped it. A shard that is behind has its rows mapped from its version to the target.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "apply/server/target_table.h"

namespace binrelay {

struct ShardName {
  std::string source;
  TableName table;

  std::string ToString() const { return source + ":" + table.ToString(); }
  friend auto operator<=>(const ShardName&, const ShardName&) = default;
};

// Names of columns are in lower case throughout.
struct ShapeColumn {
  std::string name;
  std::string declared;
  bool is_unsigned = false;
  std::uint16_t collation = 0;  // Of its values on the source. 0 unless it holds text.

  friend bool operator==(const ShapeColumn&, const ShapeColumn&) = default;
};

using Shape = std::vector<ShapeColumn>;

// Without the columns that are `retired`.
Shape ShapeOf(const TargetTable& table, const std::set<std::string>& retired);

struct TableVersion {
  Shape shape;
  // The ALTER that led here, and the shard that sent it first.
  std::string change;
  std::string first_shard;
  std::map<std::string, std::string> renamed;
  std::set<std::string> dropped;
};

// How often each statement, by its digest, has come.
using StatementCounts = std::map<std::uint64_t, std::uint64_t>;

struct Shard {
  std::size_t version = 0;
  StatementCounts sent;   // Of those that change no column.
  std::string last_step;  // So that a step that is read again does not count again.
  std::vector<std::string>
      ghost_changes;  // Made to its ghost table, and due when that is swapped in.
};

struct MergedTable {
  std::vector<TableVersion> versions;
  std::map<ShardName, Shard> shards;
  // False if the table was there before binrelay, so that it may hold rows of shards not seen yet.
  bool knows_all_shards = true;
  StatementCounts applied;
  std::set<std::string> retired;  // Columns that the target has and the newest version has not.
  std::string busy_source;        // Whose DDL on the table may be under way.

  static Result<MergedTable> Decode(Bytes stored);
  std::string Encode() const;

  std::size_t newest() const { return versions.size() - 1; }
  bool BelongsTo(const ShardName& shard) const {
    return knows_all_shards && shards.size() == 1 && shards.contains(shard);
  }
  std::vector<std::string> ShardsBut(const ShardName& shard) const;
  std::vector<std::string> ShardsBehind() const;
  // The retired columns that no shard has any more.
  std::vector<std::string> DroppedByAll() const;

  // A shard's layout with the names that its columns have on the target.
  Result<TableMap> Map(TableMap layout, std::size_t version) const;
};

}  // namespace binrelay
