#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "apply/schema/catalogue.h"
#include "apply/stream/changes.h"
#include "apply/sync/route/rules.h"

namespace binrelay {

// The foreign keys between a source's included tables.
class ForeignKeyGraph {
 public:
  struct Link {
    enum class Action { kNone, kCascade, kSetNull };

    TableName child;
    TableName parent;
    std::vector<std::string> columns;
    std::vector<std::string> parent_columns;
    std::vector<std::size_t> parent_fields;  // Their places in a row. Empty if they are not known.
    Action on_delete = Action::kNone;
    Action on_update = Action::kNone;

    bool cascades() const { return on_delete != Action::kNone || on_update != Action::kNone; }
    Action ActionOn(RowOp op) const { return op == RowOp::kDelete ? on_delete : on_update; }
    // Whether this change of the parent can have changed the child, which the binlog leaves out.
    bool IsFiredBy(const RowChange& change) const;
  };
  using Links = std::vector<const Link*>;
  // A link that has acted, after a delete or an update of its parent.
  using Firing = std::pair<const Link*, RowOp>;

  ForeignKeyGraph(const schema::Catalogue& catalogue, const Rules& rules);
  ForeignKeyGraph(const ForeignKeyGraph&) = delete;
  ForeignKeyGraph& operator=(const ForeignKeyGraph&) = delete;

  const Links& ToParentsOf(const TableName& child) const { return Find(to_parents_, child); }
  const Links& ToChildrenOf(const TableName& parent) const { return Find(to_children_, parent); }

  // The tables from which a chain of cascades leads to this one, and those that it leads to.
  std::set<TableName> CascadeAncestors(const TableName& table) const;
  std::set<TableName> CascadeDescendants(const std::set<TableName>& tables) const;
  // Each after its cascading ancestors, as far as no cycle forbids it.
  std::vector<TableName> ParentsFirst(const std::set<TableName>& tables) const;
  // All that these can have set off in turn.
  std::set<Firing> KnockOnEffects(const std::set<Firing>& firings) const;

 private:
  using Index = std::map<TableName, Links>;

  const Links& Find(const Index& index, const TableName& table) const;
  std::set<TableName> Reach(const std::set<TableName>& from, const Index& index,
                            TableName Link::* far_end) const;

  std::deque<Link> links_;
  Index to_parents_;
  Index to_children_;
  Links none_;
};

}  // namespace binrelay
