#pragma once

#include "apply/schema/table.h"

namespace binrelay {

// How TiDB can get from one definition of a column to another, from the cheapest way on.
enum class ColumnChange {
  kMetadata,   // MODIFY touches no row.
  kReindex,    // The same, once the column is in no index.
  kRewrite,    // MODIFY converts the values, but not in a primary key or a partitioned table.
  kCopy,       // MODIFY is refused, so the values move to a new column.
  kRecompute,  // It is generated, and is dropped and added again.
};

ColumnChange ChangeOnTiDb(const schema::Column& from, const schema::Column& to);

}  // namespace binrelay
