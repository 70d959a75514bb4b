#pragma once

#include "protocol/rows/rows_event.h"

namespace binrelay {

// For a consumer that looks for some changes, and does not copy them all. With a screen, LOAD DATA
// that was logged as a statement goes to OnRowsAsStatement() like any other.
class ChangeScreen {
 public:
  virtual ~ChangeScreen() = default;

  // Rows that are not wanted are not decoded.
  virtual bool WantsRows(const TableName& table, RowOp op) = 0;
  // The statement that made the rows that follow, if the source logs it. It is in the client's
  // character set, which the event does not name.
  virtual void OnOriginalSql(Bytes /*sql*/) {}
  // The source says that changes are missing from its binlog. Returning OK goes on.
  virtual Status OnIncident(Status error) { return error; }
};

}  // namespace binrelay
