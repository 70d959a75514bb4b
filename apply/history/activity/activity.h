#pragma once

#include <array>
#include <map>
#include <string>

#include "base/time.h"
#include "protocol/binlog/position.h"
#include "protocol/rows/rows_event.h"
#include "relaystore/store_folder.h"

namespace binrelay {

using RowCounts = std::array<std::uint64_t, kRowOpNames.size()>;  // By RowOp.

// How many rows of each table changed when. Its size is bounded: as the history grows longer, its
// intervals grow wider.
struct Activity {
  static constexpr std::int64_t kMostIntervals = 240;
  static constexpr std::size_t kMostTables = 1000;

  struct Table {
    std::map<std::int64_t, RowCounts> intervals;  // By their start, in seconds since 1970.
    // The transaction that deleted or updated the most of its rows.
    std::uint64_t peak_rows = 0;
    std::int64_t peak_second = 0;
  };

  std::int64_t interval_seconds = 1;
  std::int64_t first_second = 0;  // Where the counted history begins and ends.
  std::int64_t last_second = 0;
  std::map<TableName, Table> tables;  // Those past the limit share the empty name.

  // How far it has counted. Segments can be renumbered, so the file is named.
  std::uint64_t epoch_token = 0;
  Position counted;

  // A file that is missing or damaged gives an empty one.
  static Activity Load(const StoreFolder& folder);
  Status Save(const StoreFolder& folder) const;

  // What one transaction did to one table.
  void Add(const TableName& name, std::int64_t second, const RowCounts& rows);
  void ForgetBefore(std::int64_t second);

  std::int64_t IntervalOf(std::int64_t second) const { return second - second % interval_seconds; }
};

}  // namespace binrelay
