#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "apply/schema/interpret.h"
#include "tests/e2e/schema/logged_schema.h"
#include "tests/harness/mysql/server.h"

namespace binrelay::test {

// A real server, and the model that follows its binlog. Each check returns what is wrong, in words.
class FollowedServer {
 public:
  explicit FollowedServer(harness::Series series, bool folds_names = false);

  const schema::ServerRules& rules() const { return model_.rules(); }
  const schema::Catalogue& catalogue() const { return model_.catalogue(); }
  harness::Client& observer() { return observer_; }
  bool HasCrashed() const { return server_.Log().find(" got signal ") != std::string::npos; }

  // Drops the databases, and opens a new session for Run().
  void Reset();
  // Returns the server's error, if it refuses. The model follows whatever is logged.
  harness::SqlError Run(const std::string& sql);
  // What that statement did in the model.
  const schema::SchemaChange& change() const { return model_.change(); }

  std::string CompareWithInformationSchema(const std::vector<std::string>& databases);
  // Makes a copy from what the model prints, and compares the server's two tables.
  std::string CompareWithPrintedCopy(const schema::Table& table);
  std::string CompareWithShowCreate(const schema::Table& table);
  // Logs a row. Nothing if the table takes none that has only defaults.
  std::optional<std::string> CompareWithTableMap(const schema::Table& table);

 private:
  Flavor flavor() const { return rules().version.flavor; }

  harness::Server server_;
  harness::Client observer_;  // It logs nothing.
  std::optional<harness::Client> session_;
  LoggedSchema model_;
};

}  // namespace binrelay::test
