#pragma once

#include "apply/migrate/import/reasons.h"
#include "apply/sync/initial_copy.h"

namespace binrelay {

// The import that the target's ledger records for an applier.
class PendingImport final : public InitialCopy {
 public:
  Status Prepare(const Context& context) const override;
  Status Begin(const Context& context) const override;
  Result<bool> Finish(const Context& context) const override;
};

}  // namespace binrelay
