#pragma once

#include "apply/sync/merge/merged_table.h"

namespace binrelay {

// The target's table binrelay.shards, with a row for each table that is rearranged. A view has one
// for each source instead, so that no source ever waits for another.
class MergeStore {
 public:
  explicit MergeStore(ServerSession& session) : session_(session) {}

  Status CreateIfMissing();

  Result<std::optional<MergedTable>> Load(const TableName& table);
  Result<std::map<TableName, MergedTable>> LoadAll();
  Status Save(const TableName& table, const MergedTable& state);
  Status Remove(const TableName& table);

  // By source.
  Result<std::map<std::string, MergedTable>> LoadView(const TableName& view);
  Status SaveView(const TableName& view, const std::string& source, const MergedTable& state);

 private:
  ServerSession& session_;
};

}  // namespace binrelay
