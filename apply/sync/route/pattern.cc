#include "apply/sync/route/pattern.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/names.h"

namespace binrelay {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

// Takes one part off the front. Empty if it is malformed.
std::string TakePart(std::string_view& text) {
  const bool is_quoted = text.starts_with('`');
  const std::size_t end = is_quoted ? text.find('`', 1) : std::min(text.find('.'), text.size());
  if (end == kNone) return "";
  const std::string_view part = is_quoted ? text.substr(1, end - 1) : text.substr(0, end);
  text.remove_prefix(is_quoted ? end + 1 : end);
  return std::string(part);
}

// On a mismatch, the last * takes one more character.
bool MatchesWildcards(std::string_view pattern, std::string_view text) {
  std::size_t star = kNone;
  std::size_t resume = 0;
  std::size_t at = 0;
  for (std::size_t next = 0; next < text.size();) {
    if (at < pattern.size() && pattern[at] == '*') {
      star = at++;
      resume = next;
    } else if (at < pattern.size() && (pattern[at] == '?' || pattern[at] == text[next])) {
      ++at;
      ++next;
    } else if (star == kNone) {
      return false;
    } else {
      at = star + 1;
      next = ++resume;
    }
  }
  return pattern.find_first_not_of('*', at) == kNone;
}

bool MatchesPart(std::string_view pattern, std::string_view name, bool ignores_case) {
  return ignores_case ? MatchesWildcards(schema::FoldCase(pattern), schema::FoldCase(name))
                      : MatchesWildcards(pattern, name);
}

std::size_t SpecificityOf(std::string_view part) {
  if (!HasWildcard(part)) return SIZE_MAX;
  return part.size() - static_cast<std::size_t>(std::ranges::count(part, '*'));
}

}  // namespace

Result<TableName> ParseDottedName(std::string_view text) {
  std::string_view rest = text;
  TableName name{TakePart(rest)};
  if (rest.starts_with('.')) name.table = TakePart(rest = rest.substr(1));
  if (rest.empty() && !name.schema.empty() && !name.table.empty()) return name;
  return Status::Invalid(fmt::format(
      "'{}' is not a table pattern. Write DATABASE.TABLE, such as shop.orders or shop_*.*", text));
}

Result<TablePattern> TablePattern::Parse(std::string_view text) {
  TRY_ASSIGN(TableName parts, ParseDottedName(text));
  return TablePattern{std::move(parts)};
}

bool TablePattern::Matches(const TableName& name) const {
  return MatchesSchema(name.schema) &&
         (name.table.empty() ? parts.table == "*" : MatchesTable(name.table));
}

bool TablePattern::MatchesSchema(std::string_view schema) const {
  return MatchesPart(parts.schema, schema, ignores_case);
}

bool TablePattern::MatchesTable(std::string_view table) const {
  return MatchesPart(parts.table, table, ignores_case);
}

std::pair<std::size_t, std::size_t> TablePattern::Specificity() const {
  return {SpecificityOf(parts.table), SpecificityOf(parts.schema)};
}

bool HasWildcard(std::string_view part) { return part.find_first_of("*?") != kNone; }

}  // namespace binrelay
