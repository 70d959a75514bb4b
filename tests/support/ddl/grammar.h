#pragma once

#include <string>
#include <string_view>

#include "tests/support/ddl/ddl_generator.h"

namespace binrelay::test {

// The statements that a generator writes, for an Expander, and the features that they may use.
std::string_view DdlGrammar();
std::string FeaturesOf(const DdlRepertoire& repertoire);

}  // namespace binrelay::test
