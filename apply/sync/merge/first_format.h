#pragma once

// Format 1 of binrelay.shards, which is only read. It has a version of the whole table for each
// ALTER that changed columns, with the columns as the target showed them.

#include "apply/sync/merge/merge_codec.h"

namespace binrelay {

Result<MergedTable> MigrateMergedTable(Bytes stored, const schema::Table* on_target);
Result<SharedView> MigrateSharedView(Bytes stored);

inline Status MalformedShards() {
  return Status::Corrupt("the merge state in binrelay.shards on the target is malformed");
}

}  // namespace binrelay
