#pragma once

// Sources and targets of different series, and the comparison of what they hold.

#include <map>
#include <optional>
#include <string>

#include "tests/e2e/apply/rig.h"

namespace binrelay::harness {

// Whether the target has the rows of each of the source's tables and views in `database`. Text is
// compared in UTF-8, JSON parsed, and numbers by value. Having no tables at all is a failure.
testing::AssertionResult SameValues(const Endpoint& source, const Endpoint& target,
                                    const std::string& database = "brt");

// The same without the views, and for any number of tables.
testing::AssertionResult SameTables(const Endpoint& source, const Endpoint& target,
                                    const std::string& database);

// Each server is started when it is first asked for.
struct ServerPool {
  std::map<Series, Server> sources;
  std::map<Series, TargetServer> targets;
};

class PairTest : public SharedTest<ServerPool> {
 protected:
  // Ends any migration, and empties both servers as Servers::Reset() does.
  void Use(Series from, Series to);

  Server& source() { return *source_; }
  TargetServer& target() { return *target_; }
  void OnSource(const std::vector<std::string>& sql) { RunAll(source().sql(), sql); }
  // Starts it, with the source's root account, unless it runs.
  Migration& migration(const Arguments& flags = {});
  testing::AssertionResult Converges(const std::string& database = "brt");
  std::string OnTarget(const std::string& select) { return target().sql().Value(select); }
  std::string DefinitionOnTarget(const std::string& table);

  void TearDown() override { migration_.reset(); }

 private:
  Server* source_ = nullptr;
  TargetServer* target_ = nullptr;
  std::optional<Migration> migration_;
};

// Leaves the test unless both series are installed.
#define USE_PAIR(from, to)             \
  SKIP_ON_TIDB("it names its target"); \
  REQUIRE_SERIES(from);                \
  REQUIRE_SERIES(to);                  \
  Use(from, to)

}  // namespace binrelay::harness
