#pragma once

#include <memory>
#include <string>

#include "apply/stream/changes.h"
#include "apply/stream/schema_history.h"

namespace binrelay {

// How `tail` writes changes. Each call appends whole lines to `out`, or after an error nothing.
class ChangeFormat {
 public:
  virtual ~ChangeFormat() = default;

  // `file` is the transaction's.
  virtual void Begin(const SourceTransaction& transaction, const SegmentHeader& file) = 0;
  virtual Status AppendRow(const RowChange& change, const TableDescription& table,
                           std::string& out) = 0;
  virtual void AppendDdl(const Statement& statement, std::string& out) = 0;
  virtual void AppendSynced(const Position& position, const GtidSet& gtids, bool force,
                            std::string& out) = 0;
};

// Without `has_names`, columns have names only where the source logs them.
std::unique_ptr<ChangeFormat> MakeJsonFormat(bool has_names);
// A script for the mysql client.
std::unique_ptr<ChangeFormat> MakeSqlFormat();

}  // namespace binrelay
