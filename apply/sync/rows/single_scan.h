#pragma once

// In a table without an index, finding one row costs a scan. This writes a run of updates, or of
// deletes, as one statement that scans the table once.
//
// The statement hashes each row of the table, looks the hash up in a sorted list, and tests the row
// against the exact conditions that have that hash. A user variable counts how many copies of each
// value are still wanted, so that duplicates are changed as often as the source changed them.
//
// The hash only finds candidates: if it is wrong, rows seem to be missing. Servers do not promise
// when or how often they evaluate a variable, so a last statement checks that every change was used
// exactly once. Either failure rolls the batch back, and it is made again row by row.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "apply/stream/changes.h"
#include "apply/sync/rows/write.h"

namespace binrelay {

struct ScannedChange {
  std::string before;      // A condition for exactly the row's values.
  std::uint32_t hash = 0;  // Of those values.

  // Only for an update.
  std::string after;
  // For each column, its new value as a string literal. Empty if no string stands for the value.
  std::vector<std::string> values;
};

class SingleScan {
 public:
  // Fewer changes are not worth it, since a lone statement tests a row faster.
  static constexpr std::size_t kFewestChanges = 50;

  // Whether a lone statement would scan too, and no column is computed from others.
  static bool Suits(const TargetTable& table, const std::vector<BoundColumn>& columns);

  // Borrows `columns`.
  SingleScan(const TableName& table, const std::vector<BoundColumn>& columns,
             std::size_t statement_bytes);

  // Lets `write`, the lone statement for an update or a delete, share a scan if it can.
  Status Prepare(const RowChange& change, Write& write) const;

  // How many of `writes`, from the first on, fit into one statement. At least one.
  std::size_t CountThatFit(std::span<const Write* const> writes) const;
  // For prepared writes of one form. Appends nothing and returns false if they need lone
  // statements.
  bool AppendStatements(std::span<const Write* const> writes, std::vector<SqlStatement>& out) const;

 private:
  Result<std::string> ConditionFor(const RowImage& image) const;
  Result<std::uint32_t> HashOf(const RowImage& image) const;
  std::optional<std::string> Assignments(std::span<const ScannedChange* const> results,
                                         ColumnMask changed, std::uint64_t& count) const;

  TableName table_;
  const std::vector<BoundColumn>& columns_;
  std::size_t statement_bytes_;
  std::vector<const BoundColumn*> hashed_;
  std::string hash_sql_;
};

}  // namespace binrelay
