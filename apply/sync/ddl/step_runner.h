#pragma once

#include "apply/sync/ddl/ddl_runner.h"
#include "base/crypto.h"
#include "base/text.h"

namespace binrelay {

// Runs the statements that one source statement becomes when tables are rearranged. Which those are
// depends on stored state, so each has a label, and runs once as long as no other comes between.
class StepRunner {
 public:
  StepRunner(DdlRunner& ddl, const Checkpoint& checkpoint, const TransactionProgress& progress)
      : ddl_(ddl), checkpoint_(checkpoint), progress_(progress) {}

  // Unique among all of this source's steps.
  std::string IdOf(std::string_view label) const {
    return progress_.Id() + " " + std::string(label);
  }

  Status Run(const Statement& statement, std::string_view label) {
    TransactionProgress step(progress_.transaction(), checkpoint_.unfinished(), label);
    return ddl_.Run(statement, step, std::nullopt);
  }

  // For a statement that may run any number of times.
  Status RunAnyway(const Statement& statement) { return Run(statement, ToHex(RandomBytes(8))); }

 private:
  DdlRunner& ddl_;
  const Checkpoint& checkpoint_;
  const TransactionProgress& progress_;
};

}  // namespace binrelay
