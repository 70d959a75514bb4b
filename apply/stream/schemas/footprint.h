#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "apply/stream/schemas/schema_log.h"

namespace binrelay {

// What an event may have changed. A TableName without a table stands for a database.
struct Footprint {
  Place place;
  StatementKind kind = StatementKind::kUnknown;
  std::string excerpt;

  std::vector<TableName> names;
  std::optional<std::string> dropped_database;
  // For a statement that is not understood: all its words in lower case, since it can only have
  // changed what it names.
  std::set<std::string> words;
  bool is_everything = false;
  // CREATE ... IF NOT EXISTS, which changes nothing that was there before it.
  bool only_adds = false;

  bool Touches(const TableName& name) const;
};

// An event as a server with these rules understood it.
struct ParsedSchemaEvent {
  Footprint footprint;
  std::optional<Statement> statement;  // Nothing for a break, or if it is not understood.

  static ParsedSchemaEvent Of(const SchemaEvent& event,
                              const std::optional<schema::ServerRules>& rules);
};

// Takes footprints in order, and tells which was the last to change something.
class LastChanges {
 public:
  void Add(const Footprint& footprint);
  // How many footprints there are up to and including that one. 0 if there is none.
  std::size_t Of(const TableName& name) const;

 private:
  std::size_t count_ = 0;
  std::map<TableName, std::size_t> by_name_;
  std::map<std::string, std::size_t> by_dropped_database_;
  std::map<std::string, std::size_t> by_word_;
  std::size_t of_everything_ = 0;
};

}  // namespace binrelay
