#pragma once

// How one shard's DDL changes what is known of a merged table. Shards are compared by their models,
// so spelling does not matter. An error says why the shard cannot be merged.

#include <vector>

#include "apply/sync/merge/merged_table.h"

namespace binrelay {

// Adds a shard that has just been created as `table`. Its source may be behind the others.
Status AddShard(MergedTable& merged, const ShardName& name, const schema::Table& table);

// `change` is the shard's own, under the destination's name. Returns the columns that it has added.
Result<std::vector<ColumnId>> AlterShard(MergedTable& merged, const ShardName& name,
                                         const schema::TableChange& change);

// Whether some shard has dropped a foreign key of that name.
bool HasDroppedForeignKey(const MergedTable& merged, const std::string& name);

}  // namespace binrelay
