#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "protocol/sql/lexer.h"
#include "proxy/source_profile.h"

namespace binrelay {

struct Value {
  std::optional<std::string> text;  // Nothing is NULL.
  bool is_integer = false;

  static Value Integer(std::int64_t number) { return {std::to_string(number), true}; }
  static Value Boolean(bool truth) { return Integer(truth ? 1 : 0); }
  std::optional<std::int64_t> ToInteger() const;
  // As a server reads text where it needs a number: as much of its start as is one, or else 0.
  double ToNumber() const;
  bool IsTrue() const { return ToNumber() != 0; }
};

// What one client's statements can read and set.
struct SqlSession {
  std::uint32_t connection_id = 0;
  std::string user;
  std::string host;
  std::string tls_version;
  std::string tls_cipher;

  std::string database;
  // By lower-case name.
  std::map<std::string, Value, std::less<>> user_variables;
  std::map<std::string, std::string, std::less<>> system_variables;  // Those that it has set.

  // The first of these user variables that is set and not NULL.
  std::optional<std::string> UserVariable(std::initializer_list<std::string_view> spellings) const;
  std::string_view SystemVariable(std::string_view name, const SourceProfile& profile) const;

  SqlDialect Dialect(const SourceProfile& profile) const;
  // For OK and EOF packets. Drivers decide from these how to escape strings.
  std::uint16_t StatusFlags(const SourceProfile& profile) const;
};

}  // namespace binrelay
