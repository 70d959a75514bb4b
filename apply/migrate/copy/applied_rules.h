#pragma once

#include <map>
#include <optional>
#include <string>

#include "apply/sync/route/rules.h"

namespace binrelay {

// The rules that the target's tables have followed so far. Held against the configured ones, they
// tell which tables are new.
struct AppliedRules {
  Rules rules;                           // Only its includes, excludes and routes count.
  std::map<TableName, bool> exceptions;  // Whether these tables are there, whatever `rules` say.

  bool Includes(const TableName& name) const;
  // Whether all that `wanted` includes is sure to be there already.
  bool Covers(const Rules& wanted) const;
  bool HasRoutesOf(const Rules& wanted) const;

  // `generation` is the checkpoint's. What was stored for another gives nothing.
  std::string Encode(std::uint64_t generation) const;
  static std::optional<AppliedRules> Decode(Bytes bytes, std::optional<std::uint64_t> generation);
};

}  // namespace binrelay
