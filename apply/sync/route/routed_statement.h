#pragma once

#include "apply/schema/statement.h"
#include "apply/sync/route/rules.h"

namespace binrelay {

// The statement with every name that it holds replaced by that name's destination.
Result<Statement> RouteStatement(const Statement& statement, const Rules& rules);

// Other text in the same session. Any names in it must be ASCII, or the text in that session's
// character set.
Result<Statement> Restate(const Statement& statement, std::string sql);
// The same for text in UTF-8.
Result<Statement> RestateInUtf8(const Statement& statement, std::string sql);

}  // namespace binrelay
