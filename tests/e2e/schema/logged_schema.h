#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "apply/schema/interpret.h"
#include "protocol/binlog/event.h"
#include "protocol/binlog/position.h"
#include "protocol/rows/table_map.h"
#include "tests/harness/mysql/server.h"

namespace binrelay::test {

// The model of a real server, kept by reading its present binlog file from the start.
class LoggedSchema {
 public:
  explicit LoggedSchema(harness::Server& server);

  const schema::ServerRules& rules() const { return rules_; }
  const schema::Catalogue& catalogue() const { return catalogue_; }
  void Forget() { catalogue_ = {}; }

  // Reads what has been logged since the last call.
  void CatchUp();
  // The last of each that this call read.
  const schema::SchemaChange& change() const { return change_; }
  const std::optional<TableMap>& table_map() const { return table_map_; }

 private:
  void Follow(const Event& event);

  schema::ServerRules rules_;
  std::string path_;
  std::uint64_t offset_ = kFirstEventPos.value;
  schema::Catalogue catalogue_;
  schema::SchemaChange change_;
  std::optional<TableMap> table_map_;
};

}  // namespace binrelay::test
