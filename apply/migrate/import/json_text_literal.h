#pragma once

#include <string>

#include "apply/dialect/dialect.h"

namespace binrelay {

// A document as a server prints it, as SQL that gives one which prints the same. A server that
// reads the text itself turns decimals into doubles, and can miss a double's last bit.
Status AppendJsonFromText(std::string_view text, ValueTraits traits, std::string& out);

}  // namespace binrelay
