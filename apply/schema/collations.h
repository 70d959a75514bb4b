#pragma once

// Collations by name. The model's names are in lower case, and say utf8mb3 for utf8.

#include <cstdint>
#include <string>
#include <string_view>

#include "apply/schema/server_version.h"
#include "protocol/binlog/statement_event.h"

namespace binrelay::schema {

// For the name of a character set too.
std::string CanonicalCollation(std::string_view name);
std::string_view CharsetOf(std::string_view collation);

// Empty for an id that no known server has.
std::string CollationWithId(std::uint16_t id);
// The same by that server's name for it, where MariaDB's differs from MySQL's.
std::string CollationWithId(std::uint16_t id, ServerVersion server);
std::string DefaultCollationOf(std::string_view charset, ServerVersion server);
// The same in a MariaDB session with these character_set_collations.
std::string DefaultCollationOf(std::string_view charset, const CharsetCollations& session,
                               ServerVersion server);
// The value of that variable, such as "utf8mb4=utf8mb4_bin".
std::string CharsetCollationsText(const CharsetCollations& session);
std::string BinaryCollationOf(std::string_view charset);

// What a collation's name says of it, however its server spells that.
struct CollationTraits {
  std::string charset;
  std::string language;  // Such as "swedish". Empty if it is for no particular one.
  bool is_binary = false;
  bool counts_accents = false;
  bool counts_case = false;
  bool counts_trailing_spaces = false;

  static CollationTraits Of(std::string_view collation);
  // Its language as MySQL 8 abbreviates it.
  std::string_view language_code() const;
};

}  // namespace binrelay::schema
