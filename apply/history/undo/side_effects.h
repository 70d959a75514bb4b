#pragma once

// What a server does besides the row change that it is asked for.

#include <set>
#include <string>
#include <vector>

#include "apply/history/change_filter.h"
#include "apply/history/undo/plan.h"
#include "apply/stream/schema_history.h"

namespace binrelay {

// The foreign keys by which a change of one table changes others. Before MySQL 9.6, they leave no
// trace in the binlog.
class Cascades {
 public:
  Cascades(const schema::Table& parent, const std::vector<Cascade>& cascades);

  // Whether the change set off ON UPDATE CASCADE and nothing else. The reverse update then takes
  // the children back with it.
  bool RunBackwardsFor(const RowChange& change) const;
  // The fields whose update sets off ON UPDATE CASCADE. None if a key has ON UPDATE SET NULL.
  std::vector<std::size_t> CascadingFields() const;
  void Warn(const RowChange& change, std::set<std::string>& warnings) const;
  // For a source that logs the rows of its cascades, which the filter may then leave out.
  void WarnOfFilter(const RowChange& change, const ChangeFilter& filter,
                    std::set<std::string>& warnings) const;

 private:
  struct Link {
    Cascade cascade;
    std::vector<std::size_t> parent_fields;

    // "CASCADE" or "SET NULL" if such a change sets that off, and otherwise empty.
    std::string_view ActionOn(const RowChange& change) const;
    // The same, if the binlog lacks the rows.
    std::string_view UnloggedActionOn(const RowChange& change) const {
      return change.checks_foreign_keys ? ActionOn(change) : "";
    }
  };

  std::vector<Link> links_;
};

void WarnOfTriggers(const TableName& name, const UndoneTable& table,
                    const std::vector<Trigger>& triggers, std::set<std::string>& warnings);
void WarnOfEngine(const TableName& name, const std::string& engine,
                  std::set<std::string>& warnings);

}  // namespace binrelay
