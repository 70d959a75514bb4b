#pragma once

// Reading definitions back from a target.

#include <string>
#include <vector>

#include "apply/dialect/plan/plan.h"
#include "apply/server/session.h"

namespace binrelay {

// As the server shows it. Nothing if there is no such table or view. It has the name that was asked
// for.
Result<std::optional<schema::Table>> ReadTable(ServerSession& session, schema::ServerVersion server,
                                               const TableName& name);
// Its default collation. Nothing if there is no such database.
Result<std::optional<std::string>> ReadDatabase(ServerSession& session, const std::string& name);

// A server can accept a clause and do something else. This holds what a plan has changed against
// the target's catalogue. It fails where rows depend on the difference, and returns the others in
// words.
Result<std::vector<std::string>> VerifyPlan(ServerSession& session, schema::ServerVersion server,
                                            const DdlPlan& plan);

}  // namespace binrelay
