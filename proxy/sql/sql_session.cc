#include "proxy/sql/sql_session.h"

#include <charconv>
#include <cmath>

#include "base/text.h"
#include "protocol/wire/replies.h"

namespace binrelay {

std::optional<std::int64_t> Value::ToInteger() const {
  if (!text) return std::nullopt;
  std::int64_t number = 0;
  const char* const end = text->data() + text->size();
  const auto [stop, error] = std::from_chars(text->data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

double Value::ToNumber() const {
  std::string_view digits = text ? Trim(*text) : "";
  if (digits.starts_with('+')) digits.remove_prefix(1);
  double number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return std::isfinite(number) ? number : 0;  // "inf" and "nan" are only words.
}

std::optional<std::string> SqlSession::UserVariable(
    std::initializer_list<std::string_view> spellings) const {
  for (const std::string_view name : spellings) {
    const auto found = user_variables.find(name);
    if (found != user_variables.end() && found->second.text) return found->second.text;
  }
  return std::nullopt;
}

std::string_view SqlSession::SystemVariable(std::string_view name,
                                            const SourceProfile& profile) const {
  const auto found = system_variables.find(name);
  return found == system_variables.end() ? profile.Get(name) : found->second;
}

SqlDialect SqlSession::Dialect(const SourceProfile& profile) const {
  const std::string mode = ToUpper(SystemVariable("sql_mode", profile));
  return {.version = profile.version_number(),
          .is_mariadb = profile.flavor() == Flavor::kMariaDb,
          .backslash_escapes = !Contains(mode, "NO_BACKSLASH_ESCAPES")};
}

std::uint16_t SqlSession::StatusFlags(const SourceProfile& profile) const {
  std::uint16_t flags = 0;
  if (SystemVariable("autocommit", profile) != "OFF") flags |= server_status::kAutocommit;
  if (!Dialect(profile).backslash_escapes) flags |= server_status::kNoBackslashEscapes;
  return flags;
}

}  // namespace binrelay
