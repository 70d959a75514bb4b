#include "apply/sync/route/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "apply/dialect/dialect.h"
#include "apply/server/own_table.h"
#include "base/text.h"
#include "protocol/rows/rows_event.h"

namespace binrelay {
namespace {

constexpr auto kOtherKinds = std::to_array<std::string_view>(
    {"all dml", "all ddl", "create database", "alter database", "drop database", "create table",
     "alter table", "drop table", "rename table", "truncate table", "create index", "drop index",
     "create view", "alter view", "drop view", "rename view"});

// What holds for a table holds for its ghost, which is to become that table.
bool Covers(const TablePattern& pattern, const TableName& name) {
  return pattern.Matches(name) ||
         std::ranges::any_of(TablesOfGhost(name),
                             [&pattern](const TableName& table) { return pattern.Matches(table); });
}

const Route* RouteOf(const std::vector<Route>& routes, const TableName& name) {
  const Route* best = nullptr;
  for (const Route& route : routes) {
    const bool is_better = best == nullptr || route.from.Specificity() > best->from.Specificity();
    if (is_better && route.from.Matches(name)) best = &route;
  }
  return best;
}

bool Collapses(const Route& route, bool is_database) {
  return (HasWildcard(route.from.parts.schema) && route.to.schema != "*") ||
         (!is_database && HasWildcard(route.from.parts.table) && route.to.table != "*");
}

bool CanLeadTo(const Route& route, const TableName& name) {
  const TableName& to = route.to;
  return (to.schema == "*" ? route.from.MatchesSchema(name.schema) : to.schema == name.schema) &&
         (name.table.empty() ||
          (to.table == "*" ? route.from.MatchesTable(name.table) : to.table == name.table));
}

}  // namespace

Status CheckFilterKind(std::string_view kind) {
  if (std::ranges::count(kRowOpNames, kind) + std::ranges::count(kOtherKinds, kind) > 0) {
    return Status::Ok();
  }
  std::vector<std::string> kinds(kRowOpNames.begin(), kRowOpNames.end());
  kinds.insert(kinds.end(), kOtherKinds.begin(), kOtherKinds.end());
  return Status::Invalid(fmt::format("'{}' is not one of {}", kind, Join(kinds, ", ")));
}

Rules Rules::ForSource(unsigned lower_case_table_names) const {
  Rules rules = *this;
  const bool ignores_case = lower_case_table_names != 0;
  for (Route& route : rules.routes) route.from.ignores_case = ignores_case;
  for (Filter& filter : rules.filters) filter.match.ignores_case = ignores_case;
  for (TablePattern& pattern : rules.include) pattern.ignores_case = ignores_case;
  for (TablePattern& pattern : rules.exclude) pattern.ignores_case = ignores_case;
  return rules;
}

bool Rules::Includes(const TableName& name) const {
  const auto covers = [&name](const TablePattern& pattern) { return Covers(pattern, name); };
  const auto admits = [&](const TablePattern& pattern) {
    return name.table.empty() ? pattern.MatchesSchema(name.schema) : covers(pattern);
  };
  return !IsSystemSchema(name.schema) &&
         (include.empty() || std::ranges::any_of(include, admits)) &&
         std::ranges::none_of(exclude, covers) && !(is_postponed && is_postponed(name));
}

bool Rules::Ignores(const TableName& name, std::string_view kind) const {
  const std::string_view group = std::ranges::count(kRowOpNames, kind) > 0 ? "all dml" : "all ddl";
  return std::ranges::any_of(filters, [&](const Filter& filter) {
    const auto& kinds = filter.ignore;
    return Covers(filter.match, name) &&
           std::ranges::count(kinds, kind) + std::ranges::count(kinds, group) > 0;
  });
}

bool Rules::IncludesAllOf(const std::string& schema) const {
  const auto has_all = [&schema](const TablePattern& pattern) { return pattern.Matches({schema}); };
  const auto has_some = [&schema](const TablePattern& pattern) {
    return pattern.MatchesSchema(schema);
  };
  return (include.empty() || std::ranges::any_of(include, has_all)) &&
         std::ranges::none_of(exclude, has_some);
}

TableName Rules::Destination(const TableName& name) const {
  const Route* const route = RouteOf(routes, name);
  if (route == nullptr) return name;
  const bool keeps_table = route->to.table == "*" || name.table.empty();
  return {route->to.schema == "*" ? name.schema : route->to.schema,
          keeps_table ? name.table : route->to.table};
}

bool Rules::MayShare(const TableName& name) const {
  const Route* const own = RouteOf(routes, name);
  if (sources > 1 || (own != nullptr && Collapses(*own, name.table.empty()))) return true;
  const TableName destination = Destination(name);
  return std::ranges::any_of(
      routes, [&](const Route& route) { return &route != own && CanLeadTo(route, destination); });
}

bool Rules::IsGhostOfShard(const TableName& name) const {
  return std::ranges::any_of(TablesOfGhost(name),
                             [this](const TableName& owner) { return MayShare(owner); });
}

std::vector<std::string> Rules::Unmatched(const std::vector<TableName>& names) const {
  std::vector<std::string> unmatched;
  const auto check = [&](std::string_view rule, const TablePattern& pattern) {
    if (std::ranges::any_of(names, [&](const TableName& name) { return pattern.Matches(name); }))
      return;
    unmatched.push_back(fmt::format("{} {}", rule, pattern.parts.ToString()));
  };
  for (const Route& route : routes) check("the route from", route.from);
  for (const Filter& filter : filters) check("the filter for", filter.match);
  for (const TablePattern& pattern : include) check("include", pattern);
  for (const TablePattern& pattern : exclude) check("exclude", pattern);
  return unmatched;
}

std::vector<TableName> TablesOfGhost(const TableName& name) {
  constexpr std::size_t kSuffixBytes = 4, kTimeBytes = 15;
  std::string_view table = name.table;
  if (!table.starts_with('_') || table.size() < kSuffixBytes + 2) return {};
  const std::string_view suffix = table.substr(table.size() - kSuffixBytes);
  constexpr auto kSuffixes =
      std::to_array<std::string_view>({"_gho", "_ghc", "_del", "_new", "_old"});
  if (std::ranges::count(kSuffixes, suffix) == 0) return {};
  table = table.substr(1, table.size() - kSuffixBytes - 1);

  // gh-ost can put the time into the old table's name.
  if (suffix == "_del" && table.size() > kTimeBytes &&
      ParseUnsigned(table.substr(table.size() - kTimeBytes + 1))) {
    table.remove_suffix(kTimeBytes);
  }
  std::vector<TableName> tables = {{name.schema, std::string(table)}};
  while ((suffix == "_new" || suffix == "_old") && table.size() > 1 && table.starts_with('_')) {
    table.remove_prefix(1);
    tables.push_back({name.schema, std::string(table)});
  }
  return tables;
}

bool IsGhostCopy(const TableName& ghost) {
  return ghost.table.ends_with("_gho") || ghost.table.ends_with("_new");
}

}  // namespace binrelay
