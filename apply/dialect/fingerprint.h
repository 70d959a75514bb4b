#pragma once

// Telling from a target's catalogue whether a statement has run.

#include "apply/schema/statement.h"
#include "apply/server/session.h"

namespace binrelay {

// Of a database, table or view. Empty if there is none.
Result<std::string> DefinitionOf(ServerSession& session, const TableName& name);

// Removes the option AUTO_INCREMENT=n from a table's definition, and returns n.
std::optional<std::uint64_t> TakeAutoIncrementCounter(std::string& definition);

// The definitions of the statement's objects. Where it may move data about and leave those as they
// were, and running it twice would undo that, a checksum of the rows too.
Result<std::string> DescribeObjectsOf(ServerSession& session, const Statement& statement);

}  // namespace binrelay
