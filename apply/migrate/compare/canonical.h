#pragma once

// One text for each value that servers print in several ways. What a function cannot read comes
// back as it is, so that it equals only itself.

#include <string>
#include <string_view>

namespace binrelay {

// Keeps every digit: 10, 10.0 and 1e1 are alike, and 9007199254740993 is not 9007199254740992.
std::string CanonicalNumber(std::string_view text);
// The fewest digits that give the same double.
std::string CanonicalDouble(std::string_view text);
// Whatever its spaces, escapes, order of keys and notation of numbers.
std::string CanonicalJson(std::string_view text);
// Whatever the order of its members.
std::string CanonicalSet(std::string_view text);
// From MySQL's bytes or TiDB's text.
std::string CanonicalVector(std::string_view value);

}  // namespace binrelay
