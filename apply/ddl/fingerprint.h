#pragma once

// Telling from a target's catalogue whether a statement has run.

#include "apply/stream/statement.h"
#include "apply/target/session.h"

namespace binrelay {

// Of a database, table or view. Empty if there is none.
Result<std::string> DefinitionOf(TargetSession& session, const TableName& name);

// The definitions of the statement's objects. Where it may move data about and leave those as they
// were, and running it twice would undo that, a checksum of the rows too.
Result<std::string> DescribeObjectsOf(TargetSession& session, const Statement& statement);

}  // namespace binrelay
