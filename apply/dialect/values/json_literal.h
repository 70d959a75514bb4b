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

// For a target that takes 1 for 1.0, and prints a date like a string. The first is equal for
// documents that it may call equal. The second is a condition that the document in `column`, which
// prints like this one, has its types as well. It is empty if that goes without saying.
Result<std::uint64_t> DigestIgnoringJsonTypes(Bytes stored);
Result<std::string> SameJsonTypes(std::string_view column, Bytes stored, ValueTraits traits);

// With an exponent, without which it would be a DECIMAL.
Status AppendDoubleLiteral(double value, std::string& out);

}  // namespace binrelay
