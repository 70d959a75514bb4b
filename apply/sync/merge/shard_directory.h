#pragma once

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
  ShardDirectory(Target& target, Migration& migration, std::string source)
      : target_(target),
        migration_(migration),
        source_(std::move(source)),
        store_(target.control()) {}

  // Creates the store if need be, and tells the schema_lock what is pending.
  Status Open();

  Target& target() { return target_; }
  MergeStore& store() { return store_; }
  const Rules& rules() const { return migration_.rules; }
  ShardName NameOf(const TableName& table) const { return {source_, table}; }

  // The destination's state, whether or not `table` is among its shards. Nothing if the target has
  // no such table. Fails with Code::kIo while another source's DDL on it is unfinished.
  Result<std::optional<Membership>> Find(const TableName& table);
  // The same for a table that the source is known to have, which is added if it is not there.
  Result<std::optional<Membership>> Join(const TableName& table, std::size_t columns = 0);
  Status Save(const Membership& membership);
  Status Remove(const TableName& destination);

  // If `table` is the ghost of a shard that may not be alone, and so stays off the target: that
  // shard.
  Result<std::optional<Membership>> FindOwnerOfGhost(const TableName& table);

  // See TableWriters::Placer.
  Result<std::shared_ptr<const TableMap>> Place(const std::shared_ptr<const TableMap>& layout);
  // Adds the shards' names to an error about a duplicate key in a row of `table`. If there is a
  // `condition` that finds the row, the sources are asked which of them have it.
  Status ExplainCollision(const Status& error, const TableName& table,
                          const std::string& condition);

 private:
  Target& target_;
  Migration& migration_;
  std::string source_;
  MergeStore store_;
};

}  // namespace binrelay
