#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "apply/migrate/programs/program_translator.h"
#include "apply/server/source_reader.h"
#include "apply/sync/route/rules.h"

namespace binrelay {

// Gives one source's programs the target's names. A database can be renamed in a body. A table
// cannot, since without a parser its name cannot be told from a column's or a variable's.
class ProgramRouter {
 public:
  // `rules` and `target` must outlive it. `objects` and `programs` are all that the source has.
  ProgramRouter(const Rules& rules, ServerSession& target, schema::ServerVersion source,
                const std::vector<SourceObject>& objects, const std::vector<Program>& programs);

  // Sets its refusal if the body would not find what it names.
  Status Route(WantedProgram& wanted) const;

 private:
  Result<std::string> RouteName(ProgramText& text, std::size_t at, const std::string& database,
                                const std::string& new_database) const;
  Result<std::string> WhyNotFound(const TableName& name, const TableName& spelled) const;
  std::string FindMovedNameInStrings(const ProgramText& text) const;

  const Rules& rules_;
  ServerSession& target_;
  schema::ServerVersion source_;
  std::map<TableName, TableName> tables_;  // With the views, by their folded names.
  std::set<TableName> routines_;           // Folded.
};

// Likewise for its own name and its table alone.
Program UnderTargetName(Program program, const Rules& rules);

}  // namespace binrelay
