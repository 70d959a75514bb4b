#pragma once

// Each server prints a definition in its own words. These give one text for all its spellings.

#include <string>
#include <string_view>

#include "apply/schema/table.h"

namespace binrelay {

// Its names, values, operators and functions in their order. Brackets do not count.
std::string ExpressionEssence(const schema::Expression& expression);
std::string DefaultEssence(const schema::Column& column);
// Servers keep definitions in utf8mb3, and some show a ? for each character beyond it.
std::string TextEssence(std::string_view text);

}  // namespace binrelay
