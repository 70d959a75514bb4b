#pragma once

// The SQL that gives a logged statement the session that it ran in.

#include <string>

#include "apply/schema/server_version.h"
#include "apply/server/facts.h"
#include "protocol/binlog/statement_event.h"
#include "protocol/binlog/statement_switches.h"

namespace binrelay {

// All but the time and the thread, as a list of assignments. `source` wrote the event.
std::string SessionAssignments(const StatementEvent& statement, const StatementSwitches& switches,
                               schema::ServerVersion source, const ServerFacts& target);
std::string TimestampAssignment(WallTime time);

// The statement's text, with the account that ran it named wherever it would mean the session's.
std::string WithInvokerNamed(const StatementEvent& statement, const StatementSwitches& switches);

// For an Intvar, Rand or User_var event.
Result<std::string> SetStatementFor(const Event& event, const ServerFacts& target);

}  // namespace binrelay
