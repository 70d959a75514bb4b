#pragma once

// The SET statements that give a session what a logged statement ran with.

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

// For an Intvar, Rand or User_var event.
Result<std::string> SetStatementFor(const Event& event, const ServerFacts& target);

}  // namespace binrelay
