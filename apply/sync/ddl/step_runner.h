#pragma once

#include <fmt/core.h>

#include "apply/schema/sql_text.h"
#include "apply/sync/ddl/ddl_runner.h"
#include "base/crypto.h"
#include "base/text.h"

namespace binrelay {

// Runs the statements that one source statement becomes when tables are rearranged. Which those are
// depends on stored state, so each has a label, and runs once as long as no other comes between.
class StepRunner {
 public:
  StepRunner(DdlRunner& runner, const Checkpoint& checkpoint, const TransactionProgress& progress)
      : runner_(runner), checkpoint_(checkpoint), progress_(progress) {}

  // Unique among all of this source's steps.
  std::string IdOf(std::string_view label) const {
    return progress_.Id() + " " + std::string(label);
  }

  Status Run(const Ddl& ddl, std::string_view label) {
    TransactionProgress step(progress_.transaction(), checkpoint_.unfinished(), label);
    return runner_.Run(ddl, step, std::nullopt);
  }

  // For a statement that may run any number of times.
  Status RunAnyway(const Ddl& ddl) { return Run(ddl, ToHex(RandomBytes(8))); }

  // A DROP of our own. The source may have dropped a child along with the table.
  Status Drop(const Ddl& cause, std::string_view what, const TableName& name) {
    TRY_ASSIGN(Ddl drop,
               cause.Restated(fmt::format("DROP {} IF EXISTS {}", what, QuoteName(name))));
    if (!name.table.empty()) drop.statement.event.checks_foreign_keys = false;
    return RunAnyway(drop);
  }

 private:
  DdlRunner& runner_;
  const Checkpoint& checkpoint_;
  const TransactionProgress& progress_;
};

}  // namespace binrelay
