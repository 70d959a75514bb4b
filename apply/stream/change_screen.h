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
  // The statement that made the rows that follow, if the source logs it. It is in UTF-8, unless
  // the binlog does not name the client's character set.
  virtual void OnOriginalSql(Bytes /*sql*/) {}
  // After an incident on the source, or for an XA COMMIT whose rows are not stored. Returning OK
  // goes on.
  virtual Status OnChangesMissing(Status error) { return error; }
};

}  // namespace binrelay
