#pragma once

#include "apply/history/undo/plan.h"
#include "apply/history/undo/stored_history.h"
#include "base/log.h"

namespace binrelay {

struct UndoOptions {
  schema::ServerVersion source;
  schema::ServerVersion server;  // Where the SQL will run.
  bool has_target = false;       // Whether that server has been asked for definitions.
  bool overwrites = false;
  Cipher cipher;  // For the temporary file.
  Log log;
};

// Reads the rows that the search finds, and fails unless all of them can be undone exactly.
Result<UndoPlan> PlanUndo(const StoredHistory& history, const UndoOptions& options);

}  // namespace binrelay
