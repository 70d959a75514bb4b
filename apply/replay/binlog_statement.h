#pragma once

#include <string>

#include "protocol/binlog/event.h"

namespace binrelay {

// BINLOG '...', which makes a server apply events as a replica would: with no triggers.
std::string BinlogStatement(Bytes events);

// Gathers the table maps and row events of one source statement. A large one is cut into several
// BINLOG statements, each complete in itself.
class RowEvents {
 public:
  // `checksummed` is what the Format_description says that the server has been given.
  void AddTableMap(const Event& event, bool checksummed);
  Status AddRows(const Event& event, bool checksummed);

  bool empty() const { return rows_.empty(); }
  // Whether the source's statement has ended, or enough has gathered.
  bool is_due() const;
  std::string TakeStatement();

 private:
  std::string table_maps_;
  std::string rows_;
  std::size_t last_event_at_ = 0;
  bool checksummed_ = false;
  bool has_ended_ = false;
};

}  // namespace binrelay
