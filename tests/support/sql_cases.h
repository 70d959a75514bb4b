#pragma once

// A file of named SQL cases. Each begins with "-- case: NAME", and has one statement on each line.
// A line "-- stops: CODE" gives the error with which the applier is to stop.

#include <string>
#include <vector>

namespace binrelay::test {

struct SqlCase {
  std::string name;
  std::string stop;
  std::vector<std::string> statements;
};

// `path` is relative to the checkout.
std::vector<SqlCase> ReadSqlCases(const std::string& path);

}  // namespace binrelay::test
