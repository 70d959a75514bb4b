#pragma once

#include <functional>
#include <map>
#include <optional>

#include "apply/dialect/target.h"
#include "apply/sync/merge/merge_codec.h"

namespace binrelay {

// The target's table binrelay.shards, with a row for each table that is rearranged. A view has one
// for each source instead, so that no source ever waits for another. A table with many shards
// also has a row for each shard in binrelay.shard_states.
class MergeStore {
 public:
  // Gives a table of the target in the source's terms, for state of the first format.
  using TableReader = std::function<Result<std::optional<schema::Table>>(const TableName&)>;

  MergeStore(Target& target, TableReader read_table)
      : target_(target), session_(target.control()), read_table_(std::move(read_table)) {}

  Status CreateIfMissing();

  // Reads `shard` if the table has it, and a few others.
  Result<std::optional<MergedTable>> Load(const TableName& table, const ShardName& shard);
  // These add to what has been read. Shards that have been read must not have been removed since.
  Status ReadShard(const TableName& table, const ShardName& shard, MergedTable& state);
  Status ReadAllShards(const TableName& table, MergedTable& state);
  // With all shards read.
  Result<std::map<TableName, MergedTable>> LoadAll();
  Result<std::vector<TableName>> List();
  // Of the shards that were read, only `subject` may have been removed.
  Status Save(const TableName& table, const MergedTable& state, const ShardName& subject);
  Status Remove(const TableName& table);

  // By source.
  Result<std::map<std::string, SharedView>> LoadView(const TableName& view);
  Status SaveView(const TableName& view, const std::string& source, const SharedView& state);

 private:
  Result<MergedTable> Decode(const TableName& table, Bytes stored);
  Status ReadShardRows(const TableName& table, const std::string& query, MergedTable& state);
  Status Commit(const std::vector<std::string>& statements);

  Target& target_;
  ServerSession& session_;
  TableReader read_table_;
};

}  // namespace binrelay
