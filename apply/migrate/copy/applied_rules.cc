#include "apply/migrate/copy/applied_rules.h"

#include <algorithm>

namespace binrelay {
namespace {

// Each item is one of these letters and a name. A route has two names.
constexpr char kIncludeItem = 'i', kExcludeItem = 'x', kRouteItem = 'r', kPresentItem = '+',
               kAbsentItem = '-';

bool HasPattern(const std::vector<TablePattern>& patterns, const TablePattern& pattern) {
  return std::ranges::count(patterns, pattern.parts, &TablePattern::parts) > 0;
}

bool HasAllPatterns(const std::vector<TablePattern>& patterns,
                    const std::vector<TablePattern>& some) {
  return std::ranges::all_of(some,
                             [&](const TablePattern& each) { return HasPattern(patterns, each); });
}

}  // namespace

bool AppliedRules::Includes(const TableName& name) const {
  const auto exception = exceptions.find(name);
  return exception == exceptions.end() ? rules.Includes(name) : exception->second;
}

bool AppliedRules::Covers(const Rules& wanted) const {
  const bool includes_no_more =
      rules.include.empty() ||
      (!wanted.include.empty() && HasAllPatterns(rules.include, wanted.include));
  return exceptions.empty() && includes_no_more && HasAllPatterns(wanted.exclude, rules.exclude);
}

bool AppliedRules::HasRoutesOf(const Rules& wanted) const {
  return std::ranges::equal(rules.routes, wanted.routes, [](const Route& a, const Route& b) {
    return a.from.parts == b.from.parts && a.to == b.to;
  });
}

std::string AppliedRules::Encode(std::uint64_t generation) const {
  std::string bytes;
  ByteWriter out(bytes);
  out.Varint(generation);
  const auto add = [&out](char item, const TableName& name) {
    out.Raw({&item, 1}).VarBytes(name.schema).VarBytes(name.table);
  };
  for (const TablePattern& pattern : rules.include) add(kIncludeItem, pattern.parts);
  for (const TablePattern& pattern : rules.exclude) add(kExcludeItem, pattern.parts);
  for (const Route& route : rules.routes) {
    add(kRouteItem, route.from.parts);
    out.VarBytes(route.to.schema).VarBytes(route.to.table);
  }
  for (const auto& [name, is_there] : exceptions) add(is_there ? kPresentItem : kAbsentItem, name);
  return bytes;
}

std::optional<AppliedRules> AppliedRules::Decode(Bytes bytes,
                                                 std::optional<std::uint64_t> generation) {
  ByteReader in(bytes);
  if (const std::uint64_t stored = in.Varint(); generation && stored != *generation)
    return std::nullopt;
  const auto read_name = [&in] {
    return TableName{std::string(in.VarBytes()), std::string(in.VarBytes())};
  };
  AppliedRules applied;
  while (!in.empty()) {
    const auto item = static_cast<char>(in.U8());
    const TableName name = read_name();
    if (item == kIncludeItem) applied.rules.include.push_back({name});
    if (item == kExcludeItem) applied.rules.exclude.push_back({name});
    if (item == kRouteItem) applied.rules.routes.push_back({{name}, read_name()});
    if (item == kPresentItem || item == kAbsentItem)
      applied.exceptions[name] = item == kPresentItem;
  }
  return in.ok() ? std::optional(applied) : std::nullopt;
}

}  // namespace binrelay
