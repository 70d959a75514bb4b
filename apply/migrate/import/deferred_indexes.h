#pragma once

#include "apply/migrate/import/ledger.h"
#include "apply/sync/options.h"
#include "apply/sync/origin/origin_marker.h"
#include "base/log.h"

namespace binrelay {

// InnoDB builds an index much faster by sorting than row by row. So a large table that an import
// has made goes without its non-unique indexes until it is full. The ledger has their definitions
// meanwhile, and no DDL of the source may reach the table.
class DeferredIndexes {
 public:
  // All must outlive it. `target`'s control session holds the checkpoint.
  DeferredIndexes(Target& target, const ApplierOptions& options, const OriginMarker& origin,
                  Log log)
      : target_(target), options_(options), origin_(origin), log_(std::move(log)) {}

  // Drops those of an empty table's indexes that can be put back exactly, if any.
  Status Defer(const TableName& table);
  // Builds all that are recorded, also by an earlier process, several tables at a time. Calls
  // `tick` a few times a second meanwhile.
  Status Build(const std::function<void()>& tick);

 private:
  bool SuitsTarget() const;
  Status BuildOn(Target& target, const DeferredTable& table) const;
  Status Alter(ServerSession& session, const TableName& table,
               const std::vector<std::string>& clauses) const;

  Target& target_;
  const ApplierOptions& options_;
  const OriginMarker& origin_;
  Log log_;
};

}  // namespace binrelay
