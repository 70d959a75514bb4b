#pragma once

#include "apply/migrate/dump/dump.h"

namespace binrelay {

// Finds the position in a file of mysqldump or mariadb-dump.
class MysqldumpPosition {
 public:
  // Takes each statement, and the text of each comment, which may be a statement too.
  Status Note(std::string_view text, bool follows_tables);
  // Sets the dump's position, and adds warnings about it.
  void AddTo(Dump& dump) const;

 private:
  void NotePosition(std::string_view text);
  Status NoteGtids(std::string_view text);

  DumpPosition found_;
  bool is_of_primary_ = false;  // From --dump-replica.
};

}  // namespace binrelay
