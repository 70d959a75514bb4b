#pragma once

// Reading a stretch of the store beside the applier's own stream.

#include <functional>

#include "apply/stream/change_stream.h"
#include "apply/sync/options.h"

namespace binrelay {

// Where a position that the source has just given is in the store. It waits a few seconds for the
// relay to fetch that far, and then fails with kNotYetStored.
Result<StreamStart> AwaitStored(const Feed& feed, Waiter& waiter, const Position& position);

// Takes no notice of anything.
class QuietHandler : public ChangeHandler {
 public:
  Status OnRow(const RowChange& /*change*/) override { return Status::Ok(); }
  Status OnDdl(const Statement& /*statement*/) override { return Status::Ok(); }
  Status OnRowsAsStatement(const Statement& /*statement*/) override { return Status::Ok(); }
  Status OnSynced(const Position& /*position*/, const GtidSet& /*gtids*/, bool /*force*/) override {
    return Status::Ok();
  }
};

// Shows `handler` all from `start` to `end`, which must be stored. Returns the bookmark there.
Result<Bookmark> ReadWindow(const Feed& feed, Waiter& waiter, const StreamStart& start, Place end,
                            ChangeHandler& handler);

// The same for DDL alone, with its names as a server of `folding`, its lower_case_table_names,
// reads them.
Result<Bookmark> ReadDdlInWindow(const Feed& feed, Waiter& waiter, const StreamStart& start,
                                 Place end, unsigned folding,
                                 const std::function<void(const Statement&)>& visit);

// Whether it can change the definition or the rows of the tables that it names.
bool ChangesTables(const Statement& statement);
// A server's snapshot does not cover DDL. This is whether a table that is read after the statement,
// through a snapshot from before it, can give wrong rows without an error.
bool SpoilsSnapshot(const Statement& statement);

}  // namespace binrelay
