#pragma once

// An undo on a live server.

#include <functional>

#include "apply/history/change_filter.h"
#include "apply/history/undo/plan.h"
#include "apply/server/pinned_session.h"
#include "apply/stream/schema_history.h"

namespace binrelay {

// Gives `schemas` the definitions that it lacks, of the filter's tables and of those with foreign
// keys. Returns the server's version.
Result<schema::ServerVersion> LearnFromTarget(const Endpoint& target, const ChangeFilter& filter,
                                              SchemaHistory& schemas);

class UndoObserver {
 public:
  virtual ~UndoObserver() = default;

  virtual void OnWarning(std::string_view text) = 0;
  // `outcome` is kConflict or kOverwritten.
  virtual void OnConflict(std::string_view outcome, std::string_view subject) = 0;
};

struct UndoCounts {
  std::uint64_t undone = 0;  // With those that were overwritten.
  std::uint64_t already_undone = 0;
  std::uint64_t conflicts = 0;
};

// Runs the plan in one transaction, which commits also if there are conflicts. It fails if a table
// there would not take its rows unchanged, or if a row comes out otherwise than it was written.
Result<UndoCounts> RunUndoPlan(UndoPlan& plan, const Endpoint& target, UndoObserver& observer);

}  // namespace binrelay
