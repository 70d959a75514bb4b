#pragma once

#include <map>

#include "apply/server/session.h"
#include "protocol/rows/table_map.h"

namespace binrelay {

// The target's database for checkpoints.
inline constexpr std::string_view kOwnDatabase = "binrelay";

// The servers' own databases, and ours, since a source may itself be another applier's target.
bool IsSystemSchema(std::string_view schema);

// Whether an error says that a database or a table is not there.
bool IsMissing(const Status& error);

// Creates a table in binrelay's own database, unless it is there. It looks first, so that a start
// adds nothing to the target's binlog.
Status CreateOwnTable(ServerSession& session, std::string_view name, std::string_view columns);

enum class ObjectKind { kNone, kTable, kView };
Result<ObjectKind> KindOf(ServerSession& session, const TableName& name);
Result<std::map<TableName, ObjectKind>> ObjectsIn(ServerSession& session,
                                                  const std::string& schema);
Result<bool> HasRows(ServerSession& session, const TableName& table);

}  // namespace binrelay
