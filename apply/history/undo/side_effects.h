#pragma once

// What a server does besides the row change that it is asked for.

#include <set>
#include <string>
#include <vector>

#include "apply/history/undo/plan.h"
#include "apply/stream/schema_history.h"

namespace binrelay {

// The foreign keys by which a change of one table changes others, without a trace in the binlog.
class Cascades {
 public:
  Cascades(const schema::Table& parent, const std::vector<Cascade>& cascades);

  // Whether the change set off ON UPDATE CASCADE and nothing else. The reverse update then takes
  // the children back with it.
  bool RunBackwardsFor(const RowChange& change) const;
  void Warn(const RowChange& change, std::set<std::string>& warnings) const;

 private:
  struct Link {
    Cascade cascade;
    std::vector<std::size_t> parent_fields;

    // "CASCADE" or "SET NULL" if the change set that off, and otherwise empty.
    std::string_view ActionOn(const RowChange& change) const;
  };

  std::vector<Link> links_;
};

void WarnOfTriggers(const TableName& name, const UndoneTable& table,
                    const std::vector<Trigger>& triggers, std::set<std::string>& warnings);
void WarnOfEngine(const TableName& name, const std::string& engine,
                  std::set<std::string>& warnings);

}  // namespace binrelay
