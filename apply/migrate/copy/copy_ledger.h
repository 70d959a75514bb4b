#pragma once

// The target's table binrelay.copies. For each table in copy, part 0 holds its CopyRecord, and each
// further part one range that is yet to be copied, or nothing once that is done. A worker's
// transaction changes only its own part, and only while that has the number of its round. So
// setting that number to 0 fences the worker out.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apply/migrate/copy/copy_record.h"
#include "apply/sync/checkpoint.h"

namespace binrelay {

// For the applier's thread, which must own the checkpoint and have nothing in flight.
class CopyLedger {
 public:
  CopyLedger(Target& target, Checkpoint& checkpoint) : target_(target), checkpoint_(checkpoint) {}

  // These two fence out workers, wait for their last commits, and read what those have left.
  Result<CopyRecords> FenceAll();
  Result<CopyRecord> Fence(const TableName& table);

  // In one transaction with `more`. With a `round`, the remaining ranges become its parts 1 to n.
  Status Write(const std::vector<CopyRecord>& records, std::uint64_t round = 0,
               const std::vector<SqlStatement>& more = {});
  Status Remove(const TableName& table);
  Status RemoveAll(const std::vector<SqlStatement>& more);

  // The same as statements, for another transaction.
  std::vector<SqlStatement> Writing(const CopyRecord& record, std::uint64_t round = 0) const;
  SqlStatement Removing(const TableName& table) const;
  // For an operator: SQL that removes the table's remaining ranges.
  std::string RemovalOfRanges(const TableName& table) const;

 private:
  Result<CopyRecords> FenceAndRead(const std::string& condition);
  Status Commit(const std::vector<SqlStatement>& statements, bool has_copies);

  Target& target_;
  Checkpoint& checkpoint_;
  bool has_table_ = false;
};

// The statements with which one round's workers record their work on one table. They go first in
// their transactions, and fail with kCopyReplaced once the round is fenced out.
class RoundLedger {
 public:
  RoundLedger(const Checkpoint& checkpoint, const TableName& table, std::uint64_t round);

  SqlStatement SaveRecord(const CopyRecord& record) const;
  // Part 0 counts the rows that catching up adds.
  SqlStatement Count(std::uint64_t rows) const;
  // For right after a DELETE.
  SqlStatement CountDeleted() const;
  SqlStatement Advance(std::uint64_t part, std::uint64_t rows,
                       const std::optional<KeyRange>& rest) const;
  SqlStatement Add(std::uint64_t part, const KeyRange& range) const;

 private:
  SqlStatement Update(std::uint64_t part, const std::string& assignments) const;

  std::string identity_;  // The first columns of a row.
  std::string condition_;
  std::uint64_t round_;
};

// Whether the applier of that name has tables that are not at its checkpoint.
Result<bool> HasTablesInCopy(ServerSession& session, const std::string& name);
// The tables that other appliers' copies write to directly and may yet have to empty, and whose.
Result<std::map<TableName, std::string>> TablesInOtherCopies(ServerSession& session,
                                                             const std::string& name);

}  // namespace binrelay
