#pragma once

// What a target is to run for one of the source's statements.

#include <string>
#include <vector>

#include "apply/schema/catalogue.h"
#include "apply/schema/server_version.h"
#include "apply/schema/statement.h"

namespace binrelay {

// The target cannot hold the definition.
inline constexpr Status::Reason kUnsupportedDefinition = StopReason("unsupported_definition");
// The target would work out other rows than the source did.
inline constexpr Status::Reason kUnfaithfulDdl = StopReason("unfaithful_ddl");

// Both the statement and the change have the target's names.
struct PlanRequest {
  const Statement& statement;
  const schema::SchemaChange& change;
  schema::ServerVersion source;
  // Whether the change is not just what the statement's text would do on the target.
  bool is_rearranged = false;
  // Whether the target's table may have other rows than the source's, as after a filter or a merge.
  bool has_other_rows = false;
};

// Rows that make a step unfaithful.
struct RowGuard {
  std::string query;  // Must find nothing.
  Status refusal;
};

struct DdlStep {
  std::string sql;
  bool skips_foreign_key_checks = false;
  std::vector<RowGuard> guards;
};

// A plan depends on nothing but its request and the target's version, so that after a crash the
// steps are the same.
struct DdlPlan {
  std::vector<DdlStep> steps;  // Run in order, each exactly once.
  StatementEvent session;      // In which they run.
  std::vector<std::string>
      notes;  // What the target has otherwise than the source. No row is touched.
  // The tables as the target is to have them. Empty if the statement runs as it was written.
  std::vector<schema::TableChange> expected;
};

}  // namespace binrelay
