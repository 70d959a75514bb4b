#pragma once

#include <functional>
#include <map>
#include <string>

#include "tests/harness/mysql/endpoint.h"

namespace binrelay::harness {

// For each table and view outside the system's databases, its columns and a digest of its rows.
// Rows count as a multiset of bytes, so a repeated row shows in a table without a key.
using Contents = std::map<std::string, std::string>;
Contents ReadContents(const Endpoint& server);

// Likewise, but only in the databases that are `wanted`.
using DatabaseFilter = std::function<bool(const std::string&)>;
Contents ReadContents(const Endpoint& server, const DatabaseFilter& wanted);

}  // namespace binrelay::harness
