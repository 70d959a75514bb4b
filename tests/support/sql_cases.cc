#include "tests/support/sql_cases.h"

#include <fstream>
#include <string_view>

namespace binrelay::test {

std::vector<SqlCase> ReadSqlCases(const std::string& path) {
  constexpr std::string_view kCase = "-- case: ", kStops = "-- stops: ";
  std::vector<SqlCase> cases;
  std::ifstream file(BINRELAY_SOURCE_DIR "/" + path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(kCase)) {
      cases.push_back({line.substr(kCase.size())});
    } else if (line.starts_with(kStops)) {
      cases.back().stop = line.substr(kStops.size());
    } else if (line.ends_with(';') && !line.starts_with("--")) {
      cases.back().statements.push_back(line.substr(0, line.size() - 1));
    }
  }
  return cases;
}

}  // namespace binrelay::test
