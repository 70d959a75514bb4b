#pragma once

#include <functional>
#include <map>
#include <optional>

#include "apply/server/session.h"
#include "apply/sync/merge/merge_codec.h"

namespace binrelay {

// The target's table binrelay.shards, with a row for each table that is rearranged. A view has one
// for each source instead, so that no source ever waits for another.
class MergeStore {
 public:
  // Gives a table of the target in the source's terms, for state of the first format.
  using TableReader = std::function<Result<std::optional<schema::Table>>(const TableName&)>;

  MergeStore(ServerSession& session, TableReader read_table)
      : session_(session), read_table_(std::move(read_table)) {}

  Status CreateIfMissing();

  Result<std::optional<MergedTable>> Load(const TableName& table);
  Result<std::map<TableName, MergedTable>> LoadAll();
  Result<std::vector<TableName>> List();
  Status Save(const TableName& table, const MergedTable& state);
  Status Remove(const TableName& table);

  // By source.
  Result<std::map<std::string, SharedView>> LoadView(const TableName& view);
  Status SaveView(const TableName& view, const std::string& source, const SharedView& state);

 private:
  Result<MergedTable> Decode(const TableName& table, Bytes stored);
  Status Write(const TableName& name, const std::string& view_source, Bytes state);

  ServerSession& session_;
  TableReader read_table_;
};

}  // namespace binrelay
