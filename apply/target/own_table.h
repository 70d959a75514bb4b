#pragma once

#include <map>

#include "apply/target/session.h"
#include "protocol/rows/table_map.h"

namespace binrelay {

// Whether an error says that a database or a table is not there.
bool IsMissing(const Status& error);

// Creates a table in binrelay's own database, unless it is there. It looks first, so that a start
// adds nothing to the target's binlog.
Status CreateOwnTable(TargetSession& session, std::string_view name, std::string_view columns);

enum class ObjectKind { kNone, kTable, kView };
Result<ObjectKind> KindOf(TargetSession& session, const TableName& name);
Result<std::map<TableName, ObjectKind>> ObjectsIn(TargetSession& session,
                                                  const std::string& schema);
Result<bool> HasRows(TargetSession& session, const TableName& table);

}  // namespace binrelay
