#pragma once

#include "apply/dialect/plan/alter.h"

namespace binrelay {

// A table without the keys, checks, generated columns and partitions that would make TiDB refuse
// an alteration's changes of columns. Its difference from the wanted table has them as additions.
struct ClearedTable {
  schema::Table table;
  schema::ColumnOrigins origins;  // For each of its columns, the place in the table before.
  schema::ColumnOrigins onward;   // For each column that is wanted, the place in this one.
};

ClearedTable WithoutObstacles(const Alteration& alteration);

}  // namespace binrelay
