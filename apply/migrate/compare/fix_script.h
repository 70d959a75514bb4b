#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "apply/migrate/compare/sides.h"
#include "apply/migrate/import/table_copy.h"

namespace binrelay {

// A file of SQL for the mysql client that makes the target's rows equal to the sources'.
//
// Each table is one transaction: it deletes every row that differs, and then inserts the sources'
// rows, so that no unique key can be in the way. The inserts wait in a temporary file meanwhile.
class FixScript {
 public:
  // A shard's rows that belong in the place of those that are deleted.
  struct Replacement {
    SourceReader* reader;
    const TargetTable* table;
    std::string condition;
  };

  // `system_zone` is what SYSTEM means on the first source, if the operator has said it.
  static Result<std::unique_ptr<FixScript>> Create(const std::string& path, Sides& sides,
                                                   const std::string& system_zone);

  // `condition` finds rows of the target's `table`. With `may_repeat`, a later call may be for the
  // same rows.
  Status Replace(const TargetTable& table, const std::string& condition,
                 const std::vector<Replacement>& replacements, bool may_repeat);
  // After the last Replace() for a table, if there was any.
  Status EndTable();
  void LeaveOut(const TableName& table, const std::string& why);
  Status Close();

  // What the script does not do, or does besides.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  Status WriteHead(Sides& sides, const std::string& system_zone);
  Status BeginTable(const TargetTable& table, const TargetTable& source);
  Status SpoolInserts(const TargetTable& table, const Replacement& replacement);
  Status Write(const File& file, const std::string& text) const;

  std::string path_;
  Target* target_ = nullptr;
  File file_{nullptr, std::fclose};
  File inserts_{nullptr, std::fclose};  // Null unless a table's transaction is open.
  std::optional<TableName> table_;      // The last that differed.
  std::string origin_mark_;
  std::vector<std::string> notes_;
};

}  // namespace binrelay
