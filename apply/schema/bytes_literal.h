#pragma once

// Literals that spell bytes in hex or in bits: 0x41, X'41', 0b1000001 and b'1000001'.

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "apply/schema/expression.h"

namespace binrelay::schema {

// Zeros in front fill the first byte, so 0x9 is a tab. Nothing if `sql` is no such literal.
std::optional<std::string> BytesOfLiteral(std::string_view sql);

// Of the literal that begins at `at`, which is moved to its last term.
std::optional<std::string> TakeBytesLiteral(std::span<const Term> terms, std::size_t& at);

}  // namespace binrelay::schema
