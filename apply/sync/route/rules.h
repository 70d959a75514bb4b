#pragma once

// Which of the sources' tables go to the target, under what names, and with which of their changes.
// All patterns are about the source's names.

#include <functional>
#include <optional>
#include <vector>

#include "apply/sync/route/pattern.h"

namespace binrelay {

struct Route {
  TablePattern from;
  TableName to;  // A part that is "*" keeps the source's.
};

struct Filter {
  TablePattern match;
  std::vector<std::string> ignore;  // Kinds of change.
};

// Fails unless `kind` is one that a filter can ignore.
Status CheckFilterKind(std::string_view kind);

struct Rules {
  std::vector<Route> routes;
  std::vector<Filter> filters;
  std::vector<TablePattern> include;  // Empty for everything.
  std::vector<TablePattern> exclude;
  std::size_t sources = 1;
  // If set, names that count as excluded until a copy has brought them in.
  std::function<bool(const TableName&)> is_postponed;
  bool finishes_rearranging = false;  // For a statement that began with routes or other sources.

  // The same rules for a source with this lower_case_table_names. Unless that is 0, patterns ignore
  // case.
  Rules ForSource(unsigned lower_case_table_names) const;

  // These take a table, a view or a database.
  bool Includes(const TableName& name) const;
  bool Ignores(const TableName& name, std::string_view kind) const;
  TableName Destination(const TableName& name) const;
  // Whether anything else could have the same destination.
  bool MayShare(const TableName& name) const;
  // Whether its name is that of the ghost of such a table.
  bool IsGhostOfShard(const TableName& name) const;
  bool IncludesAllOf(const std::string& schema) const;

  // Whether the target's tables are anything but one source's, name for name.
  bool rearrange() const { return !routes.empty() || sources > 1 || finishes_rearranging; }
  // The rules that are about none of `names`, in words.
  std::vector<std::string> Unmatched(const std::vector<TableName>& names) const;
};

// gh-ost and pt-online-schema-change alter a copy of a table, and then swap it in. If this is the
// name of such a copy, of the table that was swapped out, or of gh-ost's log: the names that the
// table itself may have. There are several, since pt-online-schema-change adds underscores until a
// name is free.
std::vector<TableName> TablesOfGhost(const TableName& name);
// Whether such a name is the copy's.
bool IsGhostCopy(const TableName& ghost);

}  // namespace binrelay
