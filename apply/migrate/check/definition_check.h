#pragma once

#include <map>
#include <set>
#include <string>

#include "apply/dialect/target.h"
#include "apply/migrate/check/migration_check.h"
#include "apply/sync/ddl/ddl.h"
#include "apply/sync/merge/merged_table.h"

namespace binrelay {

// Makes the applier's own plan for each of a source's definitions, and reports what would stop it
// and what the target would have otherwise. Databases must come before their tables.
class DefinitionCheck {
 public:
  // Unless `will_copy`, what only a snapshot would stop at is advice.
  DefinitionCheck(ExaminedSource& source, Target& target, const Rules& rules, bool will_copy,
                  MigrationFindings& found);

  Status Check(const SourceObject& object, const std::string& definition);

 private:
  void Refuse(const SourceObject& object, const std::string& why, bool is_fault = true);
  void CheckName(const SourceObject& object);
  Status CheckPlan(const SourceObject& object, const Ddl& routed);
  Status CheckSyntax(const SourceObject& object, const DdlStep& step);
  Status CheckReferences(const SourceObject& object, const Statement& create);
  Status CheckView(const SourceObject& view, const Statement& create);
  Status CheckPlace(const SourceObject& object, const schema::Table& routed);
  void CheckShard(const SourceObject& object, const schema::Table& routed);

  ExaminedSource& source_;
  Target& target_;
  const Rules& rules_;
  schema::ServerRules server_;
  bool will_copy_;
  MigrationFindings& found_;
  schema::Catalogue catalogue_;
  std::map<TableName, TableName> by_folded_name_;  // Destinations.
  std::map<TableName, TableName> by_foreign_key_;  // Likewise, by its database and name.
  std::map<TableName, MergedTable> merged_;
};

}  // namespace binrelay
