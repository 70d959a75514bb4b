#pragma once

// Tables as lines of text, from the model and from a server's information_schema, to be compared.

#include <map>
#include <set>
#include <string>

#include "apply/schema/server_version.h"
#include "apply/schema/table.h"
#include "tests/harness/mysql/client.h"

namespace binrelay::test {

using Facts = std::set<std::string>;

enum class Detail {
  kModel,  // What the model knows as the server does.
  kAll,    // Also what it keeps as it was written: default values, expressions and options.
};

Facts FactsOf(const schema::Table& table);
// By the name of the table.
std::map<std::string, Facts> ReadFacts(harness::Client& client, schema::ServerVersion server,
                                       const std::string& database, Detail detail);

// The lines that only one has, or nothing if they are equal.
std::string Difference(const Facts& expected, const Facts& actual);

}  // namespace binrelay::test
