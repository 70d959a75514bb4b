// Small, known writes for tests that count transactions.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tests/harness/mysql/server.h"
#include "tests/harness/relay.h"

namespace binrelay::harness {

// The smallest topology.
struct PrimaryAndRelay {
  Server primary;
  Relay relay{primary.endpoint()};
};

// Creates `test.NAME` and returns that name. The table has no key, so a row applied twice shows.
std::string CreateTable(Server& primary, const std::string& name);

// Commits `count` transactions, each of one row with `row_bytes` of data that does not compress.
// Returns the place at which each begins, and last the place after them all.
std::vector<BinlogStatus> InsertRows(Server& primary, const std::string& table, std::size_t count,
                                     std::size_t row_bytes = 100);

}  // namespace binrelay::harness
