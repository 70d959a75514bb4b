#pragma once

#include <vector>

#include "apply/migrate/copy/copy_job.h"
#include "apply/migrate/copy/foreign_key_graph.h"
#include "apply/sync/options.h"

namespace binrelay {

struct CatchUpContext {
  const Feed& feed;
  const schema::Catalogue& catalogue;
  const ForeignKeyGraph& graph;
  unsigned lower_case_table_names;
  SourceReader& reader;  // It sees the source as of `goal`.
  BulkWriter& writer;
  Place goal;
};

// Brings the rows that are copied already from the jobs' position, which must be the same for all,
// to the goal. The binlog between the two says only which rows may have changed. Those are all
// deleted first, so that no stale one is in the way of a unique key, and then read again from the
// source as far as they lie in a range that is copied. So it can be cut short and done again.
//
// A job whose changed rows cannot be named gets the outcome kCannotCatchUp. After an error, the
// reader and the writer are of no further use.
Status CatchUp(const CatchUpContext& context, const std::vector<CopyJob*>& jobs);

}  // namespace binrelay
