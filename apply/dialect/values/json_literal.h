#pragma once

// Stored JSON as SQL that builds the same document. Text alone would lose the types that JSON
// lacks, and the last bit of some doubles.

#include <string>

#include "apply/dialect/dialect.h"

namespace binrelay {

Status AppendJsonDocument(Bytes stored, ValueTraits traits, std::string& out);
// The document in the column `quoted_name` after a partial update.
Status AppendJsonEdits(std::string_view quoted_name, Bytes stored, ValueTraits traits,
                       std::string& out);

// With an exponent, without which it would be a DECIMAL.
Status AppendDoubleLiteral(double value, std::string& out);

}  // namespace binrelay
