#pragma once

#include <set>

#include "relaystore/import/binlog_file.h"
#include "relaystore/import/joint.h"

namespace binrelay {

// What one reading of a whole binlog file finds.
struct Survey {
  BinlogFile file;
  FileEnd end;
  FilePos whole_end;   // Of the last whole transaction, or event between transactions.
  FilePos events_end;  // Of the last whole event.
  bool has_unfinished_tail = false;  // Whether any bytes follow `whole_end`.
  std::set<Uuid> own_uuids;          // Of the GTIDs that carry the file's own server id.

  // Fails for a file that is damaged or torn. Only one that was in use may end in mid-transaction.
  static Result<Survey> Of(BinlogFile file);

  const FileOpening& opening() const { return end.opening; }
  // How much a source sends of the file once it has begun the next. After a crash, MySQL cuts off
  // the unfinished transaction, and MariaDB keeps it.
  FilePos closed_end() const {
    return opening().flavor == Flavor::kMariaDb ? events_end : whole_end;
  }
};

}  // namespace binrelay
