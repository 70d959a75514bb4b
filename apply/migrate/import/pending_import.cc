#include "apply/migrate/import/pending_import.h"

#include "apply/migrate/import/snapshot.h"

namespace binrelay {
namespace {

ImportLedger LedgerOf(const InitialCopy::Context& context) {
  return {context.target.control(), context.options.name};
}

}  // namespace

Status PendingImport::Prepare(const Context& context) const {
  return context.options.target.takes_snapshot ? LedgerOf(context).CreateIfMissing() : Status::Ok();
}

Status PendingImport::Begin(const Context& context) const {
  return LedgerOf(context).StartAnew(Snapshot::kCopying);
}

Result<bool> PendingImport::Finish(const Context& context) const {
  TRY_ASSIGN(const auto import, LedgerOf(context).Read(ImportLedger::kWhole));
  if (!import || import->is_done) return false;
  if (import->note != Snapshot::kCopying && import->note != Snapshot::kMoving) {
    return Status(kLoadUnfinished, "waiting for binrelay load to finish");
  }
  context.hold.MoveTo(SegmentId());
  TRY(Snapshot(context).Run(import->note).In("the snapshot"));
  return true;
}

}  // namespace binrelay
