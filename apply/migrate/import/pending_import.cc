#include "apply/migrate/import/pending_import.h"

#include "apply/migrate/import/snapshot.h"
#include "apply/stream/start.h"

namespace binrelay {
namespace {

ImportLedger LedgerOf(const InitialCopy::Context& context) {
  return {context.target.control(), context.options.name};
}

}  // namespace

Status PendingImport::Prepare(const Context& context) const {
  TRY(context.target.Imitate(
      SourceDefaults::From(context.feed.source_variable, context.options.source_time_zone)));
  return context.options.target.takes_snapshot ? LedgerOf(context).CreateIfMissing() : Status::Ok();
}

Status PendingImport::Begin(const Context& context) const {
  return LedgerOf(context).StartAnew({ImportRecord::Phase::kCopying});
}

Result<bool> PendingImport::Finish(const Context& context) const {
  TRY_ASSIGN(const auto import, LedgerOf(context).ReadImport());
  if (!import || import->phase == ImportRecord::Phase::kDone) return false;
  if (import->phase == ImportRecord::Phase::kLoading) {
    return Status(kLoadUnfinished, "waiting for binrelay load to finish");
  }
  context.hold.MoveTo(SegmentId());
  // A new copy needs nothing old, and on a full disk the store could not go on while that is held.
  if (import->phase == ImportRecord::Phase::kCopying)
    context.hold.MoveTo(OldestNeededWhileAhead(*context.feed.view.Get()));
  TRY(Snapshot(context).Run(import->phase).In("the snapshot"));
  return true;
}

}  // namespace binrelay
