#include "tests/harness/fixture.h"

#include <algorithm>

#include "tests/harness/mysql/contents.h"
#include "tests/harness/mysql/server.h"

namespace binrelay::harness {

testing::AssertionResult SameContents(const Server& expected, const Server& actual) {
  return SameContents(ReadContents(expected.root()), ReadContents(actual.root()));
}

testing::AssertionResult SameContents(Contents wanted, Contents found) {
  if (wanted.empty()) return testing::AssertionFailure() << "there are no tables to compare";
  if (wanted == found) return testing::AssertionSuccess();
  for (const auto& entry : found) wanted.try_emplace(entry.first, "no such table");
  testing::AssertionResult failure = testing::AssertionFailure();
  for (const auto& [table, digest] : wanted) {
    const std::string& other = found.try_emplace(table, "no such table").first->second;
    if (other != digest)
      failure << "\n" << table << "\n  wanted " << digest << "\n  found  " << other;
  }
  return failure;
}

testing::AssertionResult SameFile(const std::string& expected, const std::string& actual) {
  const std::string wanted = ReadFile(expected);
  const std::string found = ReadFile(actual);
  if (wanted == found) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << expected << " (" << wanted.size() << " bytes) and " << actual << " (" << found.size()
         << " bytes) first differ at " << std::ranges::mismatch(wanted, found).in1 - wanted.begin();
}

}  // namespace binrelay::harness
