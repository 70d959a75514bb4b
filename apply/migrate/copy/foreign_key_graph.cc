#include "apply/migrate/copy/foreign_key_graph.h"

#include <algorithm>
#include <tuple>

#include "apply/schema/names.h"

namespace binrelay {
namespace {

using LinkAction = ForeignKeyGraph::Link::Action;

LinkAction ActionNamed(const std::string& rule) {
  if (rule == "CASCADE") return LinkAction::kCascade;
  return rule == "SET NULL" ? LinkAction::kSetNull : LinkAction::kNone;
}

std::vector<std::size_t> FieldsNamed(const std::vector<std::string>& names,
                                     const schema::TablePointer& table) {
  std::vector<std::size_t> fields;
  if (table == nullptr || !table->has_definition()) return fields;
  for (const std::string& name : names) {
    const schema::Column* const column = schema::FindNamed(table->columns, name);
    if (column == nullptr) return {};
    fields.push_back(static_cast<std::size_t>(column - table->columns.data()));
  }
  return fields;
}

// These tables and their cascading ancestors, in the order in which a depth-first search towards
// the parents finishes them.
std::vector<TableName> AncestorsInPostorder(const ForeignKeyGraph& graph,
                                            const std::set<TableName>& tables) {
  struct Step {
    TableName table;
    bool finishes = false;
  };
  std::vector<Step> steps;
  steps.reserve(tables.size());
  for (const TableName& table : tables) steps.push_back({table});
  std::set<TableName> seen;
  std::vector<TableName> order;
  while (!steps.empty()) {
    const Step step = steps.back();
    steps.pop_back();
    if (step.finishes) order.push_back(step.table);
    if (!seen.insert(step.table).second) continue;
    steps.push_back({step.table, true});
    for (const ForeignKeyGraph::Link* link : graph.ToParentsOf(step.table)) {
      if (link->cascades()) steps.push_back({link->parent});
    }
  }
  return order;
}

// The same tables as strongly connected components, by Kosaraju's algorithm. A table that is in no
// cycle is alone in its own.
std::vector<std::vector<TableName>> CyclesParentsFirst(const ForeignKeyGraph& graph,
                                                       const std::set<TableName>& tables) {
  std::vector<TableName> order = AncestorsInPostorder(graph, tables);
  std::ranges::reverse(order);
  std::set<TableName> left(order.begin(), order.end());
  std::vector<std::vector<TableName>> cycles;
  for (const TableName& first : order) {
    if (left.erase(first) == 0) continue;
    std::vector<TableName>& cycle = cycles.emplace_back(1, first);
    for (std::size_t i = 0; i < cycle.size(); ++i) {
      for (const ForeignKeyGraph::Link* link : graph.ToChildrenOf(cycle[i])) {
        if (link->cascades() && left.erase(link->child) > 0) cycle.push_back(link->child);
      }
    }
  }
  std::ranges::reverse(cycles);
  return cycles;
}

}  // namespace

bool ForeignKeyGraph::Link::IsFiredBy(const RowChange& change) const {
  if (change.op == RowOp::kInsert || !change.checks_foreign_keys) return false;
  if (ActionOn(change.op) == Action::kNone) return false;
  const auto is_changed = [&change](std::size_t field) {
    return field >= change.after.size() || (change.after[field].state != Field::State::kAbsent &&
                                            change.after[field] != change.before[field]);
  };
  return change.op == RowOp::kDelete || parent_fields.empty() ||
         std::ranges::any_of(parent_fields, is_changed);
}

ForeignKeyGraph::ForeignKeyGraph(const schema::Catalogue& catalogue, const Rules& rules) {
  for (const auto& [name, table] : catalogue.tables()) {
    for (const schema::ForeignKey& key : table->foreign_keys) {
      if (!rules.Includes(name) || !rules.Includes(key.parent)) continue;
      const Link& link =
          links_.emplace_back(Link{name, key.parent, key.columns, key.parent_columns,
                                   FieldsNamed(key.parent_columns, catalogue.Find(key.parent)),
                                   ActionNamed(key.on_delete), ActionNamed(key.on_update)});
      to_parents_[link.child].push_back(&link);
      to_children_[link.parent].push_back(&link);
    }
  }
}

std::set<TableName> ForeignKeyGraph::CascadeAncestors(const TableName& table) const {
  return Reach({table}, to_parents_, &Link::parent);
}

std::set<TableName> ForeignKeyGraph::CascadeDescendants(const std::set<TableName>& tables) const {
  return Reach(tables, to_children_, &Link::child);
}

// The tables of a cycle have one depth.
std::vector<TableName> ForeignKeyGraph::ParentsFirst(const std::set<TableName>& tables) const {
  std::map<TableName, std::size_t> depths;
  for (const std::vector<TableName>& cycle : CyclesParentsFirst(*this, tables)) {
    std::size_t depth = 0;
    for (const TableName& table : cycle) {
      for (const Link* link : ToParentsOf(table)) {
        if (link->cascades() && depths.contains(link->parent))
          depth = std::max(depth, depths[link->parent] + 1);
      }
    }
    for (const TableName& table : cycle) depths[table] = depth;
  }
  std::vector<TableName> ordered(tables.begin(), tables.end());
  std::ranges::sort(ordered, {},
                    [&](const TableName& table) { return std::tie(depths.at(table), table); });
  return ordered;
}

std::set<ForeignKeyGraph::Firing> ForeignKeyGraph::KnockOnEffects(
    const std::set<Firing>& firings) const {
  std::set<Firing> effects;
  std::vector<Firing> open(firings.begin(), firings.end());
  while (!open.empty()) {
    const Link& link = *open.back().first;
    const bool deletes =
        open.back().second == RowOp::kDelete && link.on_delete == Link::Action::kCascade;
    open.pop_back();
    const RowOp op = deletes ? RowOp::kDelete : RowOp::kUpdate;
    for (const Link* next : ToChildrenOf(link.child)) {
      const bool is_reached =
          deletes || std::ranges::find_first_of(link.columns, next->parent_columns,
                                                schema::SameName) != link.columns.end();
      if (is_reached && next->ActionOn(op) != Link::Action::kNone &&
          effects.emplace(next, op).second)
        open.emplace_back(next, op);
    }
  }
  return effects;
}

const ForeignKeyGraph::Links& ForeignKeyGraph::Find(const Index& index,
                                                    const TableName& table) const {
  const auto found = index.find(table);
  return found == index.end() ? none_ : found->second;
}

std::set<TableName> ForeignKeyGraph::Reach(const std::set<TableName>& from, const Index& index,
                                           TableName Link::* far_end) const {
  std::set<TableName> reached;
  std::vector<TableName> open(from.begin(), from.end());
  while (!open.empty()) {
    const Links& links = Find(index, open.back());
    open.pop_back();
    for (const Link* link : links) {
      if (link->cascades() && reached.insert(link->*far_end).second) open.push_back(link->*far_end);
    }
  }
  return reached;
}

}  // namespace binrelay
