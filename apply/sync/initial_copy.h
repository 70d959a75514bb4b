#pragma once

#include "apply/sync/ddl/schema_changes.h"
#include "apply/sync/reporter.h"

namespace binrelay {

// What fills the target before the first change is applied: a snapshot, or a load that is waited
// for.
class InitialCopy {
 public:
  struct Context {
    const ApplierOptions& options;
    const Feed& feed;
    Migration& migration;
    Target& target;
    Checkpoint& checkpoint;
    SchemaChanges& schema;
    ApplierReporter& reporter;
    Holds::Hold& hold;
    Log log;
  };

  virtual ~InitialCopy() = default;

  // Before the checkpoint is taken over, and so outside a transaction. It also has the target
  // imitate the source's sessions, for the copy and for the changes after it.
  virtual Status Prepare(const Context& context) const = 0;
  // Inside the transaction that makes the first checkpoint, if a snapshot is wanted.
  virtual Status Begin(const Context& context) const = 0;
  // Completes a copy that has begun. Returns whether there was one, which has moved the checkpoint.
  virtual Result<bool> Finish(const Context& context) const = 0;
};

}  // namespace binrelay
