#pragma once

// Works out each table's definition through time by replaying a SchemaLog.
//
// DDL carries definitions forward. A seed also reaches back: a table that the source showed at some
// place has been like that since the last statement that touched it. So a replay first finds that
// statement for each seeded table, and puts the definition in just after it.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "apply/stream/schemas/footprint.h"
#include "apply/stream/schemas/schema_log.h"

namespace binrelay {

class SchemaTimeline {
 public:
  // A table from one place up to its next version.
  struct Version {
    Place from;
    schema::TablePointer table;  // Null if it is not there, or nothing is known of it.
    std::string why_unknown;
    // What the source showed later, after a change that it did not log, at an unknown time.
    std::vector<schema::TablePointer> rivals;
  };

  // Of all that lies before `until`.
  static SchemaTimeline Replay(const SchemaLog& log, Place until = kEndOfHistory);
  // Goes on with an event of `log` that is after all its seeds. Returns whether every table that it
  // touched is still known.
  bool Append(const SchemaEvent& event, const SchemaLog& log);

  // The name under which a table is kept.
  TableName KeyOf(const TableName& name) const;
  const std::map<TableName, std::vector<Version>>& versions() const { return versions_; }
  const std::vector<Footprint>& footprints() const { return footprints_; }

  // These are as at the end.
  const schema::Catalogue& catalogue() const { return catalogue_; }
  const TriggerMap& triggers() const { return triggers_; }
  bool is_complete() const { return is_complete_; }
  bool KnowsDatabase(const std::string& name) const;
  // All of that, as a seed at `place`.
  SchemaSeed Snapshot(Place place) const;

 private:
  void Fill(const SchemaSeed& part, Place since);
  void Confirm(const SchemaSeed& seed);
  void ConfirmTable(const schema::TablePointer& shown, Place place);

  bool Apply(ParsedSchemaEvent event, const SchemaLog& log);
  void ForgetTouched(const Footprint& footprint, const std::string& why);
  void AddStandIns(const Statement& statement, Place place, const std::string& where);
  bool Interpret(const Statement& statement, Place place, const std::string& where);
  void NoteDropped(const Statement& statement);
  bool IsKnownAbsent(const TableName& name) const;

  void Put(const schema::TablePointer& table, Place place, std::string why_unknown = "");
  void Forget(const TableName& name, Place place, std::string why);
  void AddVersion(const TableName& name, Version version);

  std::optional<schema::ServerRules> rules_;
  std::map<TableName, std::vector<Version>> versions_;
  std::vector<Footprint> footprints_;

  schema::Catalogue catalogue_;
  TriggerMap triggers_;
  // These tell whether CREATE ... IF NOT EXISTS creates something that the catalogue lacks.
  bool is_complete_ = false;
  std::set<std::string> complete_databases_;
  std::set<TableName> dropped_;
};

}  // namespace binrelay
