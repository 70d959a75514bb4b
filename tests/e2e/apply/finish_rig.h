#pragma once

// For tests of diff and cutover between any two servers.

#include <string>
#include <vector>

#include "tests/e2e/apply/pairs.h"

namespace binrelay::harness {

class FinishRig : public PairTest {
 protected:
  // Also leaves both servers writable, and without the accounts and roles named app*.
  void TearDown() override;
  void UseServers(Series from, Series to);

  // Runs a binrelay command on both servers, by default as root.
  Outcome Run(const Arguments& command, const std::string& source_url = "",
              const std::string& target_url = "");
  Outcome Finish(const Arguments& flags = {});
  void ExecuteOnTarget(const std::vector<std::string>& sql) { RunAll(target().sql(), sql); }

 private:
  bool has_servers_ = false;
};

// The indented lines that follow the line which contains `heading`, without their indentation.
std::string Section(const std::string& output, const std::string& heading);

// All cells, with commas between them and a semicolon after each row.
std::string Cells(Client& client, const std::string& select);

// As USE_PAIR.
#define USE_SERVERS(from, to)          \
  SKIP_ON_TIDB("it names its target"); \
  REQUIRE_SERIES(from);                \
  REQUIRE_SERIES(to);                  \
  UseServers(from, to)

// With a target that may be TiDB.
#define USE_SOURCE(from)            \
  REQUIRE_SERIES(from);             \
  REQUIRE_SERIES(Series::kMySql84); \
  UseServers(from, Series::kMySql84)

}  // namespace binrelay::harness
