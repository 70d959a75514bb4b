#pragma once

// The stored state of merged tables and shared views. It starts with the number of its format.

#include <optional>
#include <string>

#include "apply/sync/merge/merged_table.h"
#include "base/bytes.h"

namespace binrelay {

// One source's part in a view that several shards send.
struct SharedView {
  struct Sender {
    ChangeCounts sent;
    std::string last_step;
  };

  std::map<ShardName, Sender> senders;
  ChangeCounts applied;
};

// No shard may be unread.
std::string Encode(const MergedTable& table);
// For a table whose shards are stored one by one. It comes back with all of them unread.
std::string EncodeWithoutShards(MergedTable table);
std::string Encode(const Shard& shard);
std::string Encode(const SharedView& view);

// Format 1 holds only names and types of columns. The rest is taken from `on_target`, without which
// the table comes back with its shards and no definition.
Result<MergedTable> DecodeMergedTable(Bytes stored, const schema::Table* on_target);
Result<Shard> DecodeShard(Bytes stored, const MergedTable& table);
bool NeedsTargetToDecode(Bytes stored);
Result<SharedView> DecodeSharedView(Bytes stored);

}  // namespace binrelay
