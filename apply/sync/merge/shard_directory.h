#pragma once

#include <map>
#include <vector>

#include "apply/dialect/target.h"
#include "apply/sync/merge/merge_store.h"
#include "apply/sync/migration.h"

namespace binrelay {

// One table of the target, as one of its shards finds it.
struct Membership {
  ShardName shard;
  TableName destination;
  MergedTable state;

  Shard& own() { return state.shards[shard]; }
  bool is_alone() const { return state.BelongsTo(shard); }
  // "the shard A cannot be merged with B and C: why"
  Status Conflict(std::string_view why) const;
};

// One source's view of which of its tables are shards of what.
class ShardDirectory {
 public:
  // `rules` are the migration's as this source reads names, and must outlive it.
  ShardDirectory(Target& target, Migration& migration, const Rules& rules, std::string source,
                 schema::ServerVersion version);

  // Creates the store if need be, and tells the status what is pending.
  Status Open();

  Target& target() { return target_; }
  MergeStore& store() { return store_; }
  const Rules& rules() const { return rules_; }
  ShardName NameOf(const TableName& table) const { return {source_, table}; }

  // The destination's state, whether or not `table` is among its shards. Nothing if the target has
  // no such table. Fails with kTableBusy while another source's DDL on it is unfinished.
  Result<std::optional<Membership>> Find(const TableName& table);
  // The same for a table that the source is known to have, which is added if it is not there.
  Result<std::optional<Membership>> Join(const TableName& table, std::size_t columns = 0);
  // The shard as far as the target shows it. One that need not be there is not taken to be, unless
  // it is known. Unless `reads_table`, it goes by the stored state alone.
  Result<std::optional<schema::Table>> DefinitionOf(const TableName& table, bool is_there,
                                                    bool reads_table);
  // Forgets the table's history, and takes its definition from the target.
  Status Reread(Membership& membership);
  // The same with a definition that is known.
  Status StartFrom(Membership& membership, schema::Table definition);
  // If `table` is a shard of the same destination, it is among `membership`'s shards afterwards.
  Status ReadShard(Membership& membership, const TableName& table);
  Status Save(const Membership& membership);
  Status Remove(const TableName& destination);

  // If `table` is the ghost of a shard that may not be alone, and so stays off the target: that
  // shard.
  Result<std::optional<Membership>> FindOwnerOfGhost(const TableName& table);
  // Such a table stays a ghost under any name that it is given, until it is dropped.
  bool IsRenamedGhost(const TableName& table) const { return renamed_ghosts_.contains(table); }
  Status RenameGhost(Membership owner, const TableName& from, const std::optional<TableName>& to);
  std::vector<TableName> RenamedGhostsIn(const std::string& database) const;

  // See TableWriters::Placer.
  Result<std::shared_ptr<const TableMap>> Place(const std::shared_ptr<const TableMap>& layout);
  // Adds the shards' names to an error about a duplicate key in a row of `table`. If there is a
  // `condition` that finds the row, the sources are asked which of them have it.
  Status ExplainCollision(const Status& error, const TableName& table,
                          const std::string& condition);

 private:
  Result<std::optional<schema::Table>> ReadFromTarget(const TableName& destination);
  Status CheckHasNoLookalike(const TableName& destination);

  Target& target_;
  Migration& migration_;
  const Rules& rules_;
  std::string source_;
  schema::ServerVersion version_;
  MergeStore store_;
  std::map<TableName, TableName> renamed_ghosts_;  // This source's leftovers, and their shards.
};

}  // namespace binrelay
