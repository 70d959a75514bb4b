#pragma once

// The truth that the target is held against: a source's tables through time, and its binlog.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "protocol/wire/replies.h"
#include "tests/sim/applier/source_log.h"
#include "tests/sim/trace.h"

namespace binrelay::test {

// A line that is the same for two tables only if they are the same but for their rows' order.
std::string TableText(const std::string& name, const std::vector<std::string>& columns,
                      const std::vector<Row>& rows);

// Makes a whole history at once. Values come from small sets, so that keys pass from row to row,
// and rows without a key have twins.
class ModelSource {
 public:
  ModelSource(Trace& trace, std::uint64_t seed);

  const SourceLog& log() const { return log_; }
  // DDL from before the binlog begins, which the target has had too.
  const std::vector<std::string>& prelude() const { return prelude_; }
  // The TableText() of all tables by name, at the start and after each transaction.
  const std::vector<std::string>& states() const { return states_; }
  // Those of each table at the end.
  std::map<std::string, std::vector<std::string>> ColumnNames() const;

 private:
  void AddDdl(const std::string& sql);
  std::string DrawDdl();
  std::string Create(const std::string& name);
  std::string Alter(SourceTable& table);
  std::string AddColumn(SourceTable& table, const SourceColumn& column, std::size_t index);
  SourceColumn NewColumn();

  void AddTransaction();
  void ChangeRow();
  void AddBulk();
  Cell DrawValue(const SourceColumn& column);
  std::string PickTable();
  void RecordState();

  Trace& trace_;
  Random random_;
  SourceLog log_;
  std::map<std::string, SourceTable> tables_;
  std::uint64_t columns_made_ = 0;
  std::vector<std::string> prelude_;
  std::vector<std::string> states_;
};

}  // namespace binrelay::test
