#include "apply/history/undo/side_effects.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/names.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kCascade = "CASCADE";

RowOp ReverseOf(RowOp op) {
  if (op == RowOp::kUpdate) return op;
  return op == RowOp::kInsert ? RowOp::kDelete : RowOp::kInsert;
}

}  // namespace

Cascades::Cascades(const schema::Table& parent, const std::vector<Cascade>& cascades) {
  for (const Cascade& cascade : cascades) {
    Link& link = links_.emplace_back(Link{cascade});
    for (const std::string& name : cascade.key.parent_columns) {
      if (const schema::Column* const column = schema::FindNamed(parent.columns, name)) {
        link.parent_fields.push_back(static_cast<std::size_t>(column - parent.columns.data()));
      }
    }
  }
}

std::string_view Cascades::Link::ActionOn(const RowChange& change) const {
  if (change.op == RowOp::kInsert) return "";
  const auto differs = [&change](std::size_t i) { return change.before[i] != change.after[i]; };
  const bool is_update = change.op == RowOp::kUpdate;
  if (is_update && std::ranges::none_of(parent_fields, differs)) return "";
  const std::string_view action = is_update ? cascade.key.on_update : cascade.key.on_delete;
  return action == kCascade || action == "SET NULL" ? action : "";
}

bool Cascades::RunBackwardsFor(const RowChange& change) const {
  const auto any_does = [&](std::string_view action) {
    return std::ranges::any_of(
        links_, [&](const Link& link) { return link.UnloggedActionOn(change) == action; });
  };
  return change.op == RowOp::kUpdate && any_does(kCascade) && !any_does("SET NULL");
}

std::vector<std::size_t> Cascades::CascadingFields() const {
  std::vector<std::size_t> fields;
  for (const Link& link : links_) {
    if (link.cascade.key.on_update == "SET NULL") return {};
    if (link.cascade.key.on_update != kCascade) continue;
    fields.insert(fields.end(), link.parent_fields.begin(), link.parent_fields.end());
  }
  return fields;
}

void Cascades::WarnOfFilter(const RowChange& change, const ChangeFilter& filter,
                            std::set<std::string>& warnings) const {
  if (change.checks_foreign_keys) return;
  for (const Link& link : links_) {
    const std::string_view action = link.ActionOn(change);
    if (action.empty()) continue;
    const bool removes = change.op == RowOp::kDelete && action == kCascade;
    const RowOp op = removes ? RowOp::kDelete : RowOp::kUpdate;
    if (filter.where.empty() && filter.TakesRows(link.cascade.child, op)) continue;
    warnings.insert(fmt::format(
        "a cascade from {} may have {} rows of {} (foreign key {}, ON {} {}). The binlog has those "
        "rows, but any that the filters leave out are not put back",
        change.table->name.ToString(), removes ? "removed" : "changed",
        link.cascade.child.ToString(), link.cascade.key.name, ToUpper(NameOf(change.op)), action));
  }
}

void Cascades::Warn(const RowChange& change, std::set<std::string>& warnings) const {
  for (const Link& link : links_) {
    if (change.op == RowOp::kInsert) {
      warnings.insert(
          fmt::format("the undo deletes rows of {} without cascades. Rows of {} that refer to the "
                      "deleted rows stay, unless they are undone too",
                      change.table->name.ToString(), link.cascade.child.ToString()));
    }
    const std::string_view action = link.UnloggedActionOn(change);
    if (action.empty()) continue;
    const bool removes = change.op == RowOp::kDelete && action == kCascade;
    warnings.insert(fmt::format(
        "a cascade from {} may have {} rows of {} (foreign key {}, ON {} {}). {}",
        change.table->name.ToString(), removes ? "removed" : "changed",
        link.cascade.child.ToString(), link.cascade.key.name, ToUpper(NameOf(change.op)), action,
        RunBackwardsFor(change) ? "During the undo, the same cascade changes those rows back"
                                : "The binlog lacks those rows, so they are not put back"));
  }
}

void WarnOfTriggers(const TableName& name, const UndoneTable& table,
                    const std::vector<Trigger>& triggers, std::set<std::string>& warnings) {
  for (const Trigger& trigger : triggers) {
    const auto fires = [&](RowOp op) {
      return EqualsIgnoreCase(trigger.event, NameOf(ReverseOf(op))) ||
             (table.is_overwritten && !EqualsIgnoreCase(trigger.event, "UPDATE"));
    };
    if (std::ranges::none_of(table.ops, fires)) continue;
    warnings.insert(fmt::format("the trigger {} on {} fires for each {} that the undo runs",
                                trigger.name, name.ToString(), trigger.event));
  }
}

void WarnOfEngine(const TableName& name, const std::string& engine,
                  std::set<std::string>& warnings) {
  if (!schema::LacksRollback(ToLower(engine))) return;
  warnings.insert(
      fmt::format("{} has the engine {}, which cannot roll back. If the undo fails, the changes "
                  "already made to this table stay",
                  name.ToString(), ToUpper(engine)));
}

}  // namespace binrelay
