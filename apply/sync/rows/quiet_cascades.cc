#include "apply/sync/rows/quiet_cascades.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <utility>

#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "protocol/sql/lexer.h"

namespace binrelay {
namespace {

constexpr int kDeepestCascade = 15;  // InnoDB fails a statement that goes further.
constexpr int kMostCascadePaths = 2000;

std::string QuotedColumnList(const std::vector<std::string>& columns) {
  std::vector<std::string> quoted;
  quoted.reserve(columns.size());
  for (const std::string& column : columns) quoted.push_back(QuoteName(column));
  return Join(quoted, ",");
}

std::vector<std::string> TakeKeyColumns(Tokens& tokens) {
  std::vector<std::string> columns;
  while (tokens.Accept("(") || tokens.Accept(",")) columns.push_back(ToLower(tokens.Next().text));
  tokens.Accept(")");
  return columns;
}

}  // namespace

// Follows one change down the foreign keys. Rows are named by a SELECT that goes through their
// parents, so children are updated first.
class QuietCascades::Walk {
 public:
  explicit Walk(const QuietCascades& cascades) : tables_(cascades.tables_) {}

  static std::string RootRows(const Table& table, const std::string& where) {
    return fmt::format("SELECT {} FROM {}{}{}", QuotedColumnList(Referenced(table)),
                       table.quoted_name, where, where.ends_with(" LIMIT 1") ? "" : " LIMIT 1");
  }

  // The deletes themselves are left to the target.
  void Delete(const TableName& name, const std::string& first_rows, int depth) {
    if (depth > kDeepestCascade || ++paths_ > kMostCascadePaths) return;
    const std::string rows = WithDescendants(name, first_rows, depth);
    for (const Link& link : tables_.at(name).children) {
      const Table& child = tables_.at(link.child);
      if (link.on_delete == Action::kSetNull && child.update_matters) {
        std::vector<NewValue> nulls;
        nulls.reserve(link.child_columns.size());
        for (const std::string& column : link.child_columns) nulls.push_back({column, "NULL"});
        UpdateChildren(link, RefersTo(link, rows, ""), nulls, {});
      } else if (link.on_delete == Action::kCascade && child.delete_matters && link.child != name) {
        Delete(link.child, RowsOf(child, RefersTo(link, rows, "")), depth + 1);
      }
    }
  }

  // InnoDB refuses a cascade that comes back to a table in `updated`. Below a statement of ours the
  // target cascades nothing, so there `is_ours` has every link followed.
  void Update(const TableName& name, const std::string& rows, const std::vector<NewValue>& values,
              std::set<TableName> updated, bool is_ours) {
    if (++paths_ > kMostCascadePaths) return;
    updated.insert(name);
    for (const Link& link : tables_.at(name).children) {
      if (link.on_update == Action::kNone || updated.contains(link.child)) continue;
      if (!is_ours && !tables_.at(link.child).update_matters) continue;
      std::vector<NewValue> passed_on;
      std::vector<std::string> differences;
      for (std::size_t i = 0; i < link.child_columns.size(); ++i) {
        const auto value = std::ranges::find(values, link.parent_columns[i], &NewValue::column);
        const bool is_set = value != values.end();
        if (is_set) differences.push_back(value->if_differs.empty() ? "TRUE" : value->if_differs);
        if (link.on_update == Action::kSetNull) {
          passed_on.push_back({link.child_columns[i], "NULL"});
        } else if (is_set) {
          passed_on.push_back({link.child_columns[i], value->literal});
        }
      }
      if (differences.empty()) continue;
      UpdateChildren(link, RefersTo(link, rows, " WHERE " + Join(differences, " OR ")), passed_on,
                     updated);
    }
  }

  Result<std::vector<std::string>> Finish() {
    if (paths_ > kMostCascadePaths) {
      return Status::Diverged(
          "a change of this table cascades through too many foreign keys. The target's cascades "
          "would set the ON UPDATE CURRENT_TIMESTAMP columns of the child tables, which the "
          "source's do not. Remove that clause from the child tables on the target");
    }
    return std::move(statements_);
  }

  static std::vector<std::string> Referenced(const Table& table) {
    std::set<std::string> columns;
    for (const Link& link : table.children) {
      columns.insert(link.parent_columns.begin(), link.parent_columns.end());
    }
    return {columns.begin(), columns.end()};
  }

 private:
  static std::string RefersTo(const Link& link, const std::string& rows, const std::string& where) {
    return fmt::format("({}) IN (SELECT {} FROM ({}) parents{})",
                       QuotedColumnList(link.child_columns), QuotedColumnList(link.parent_columns),
                       rows, where);
  }

  static std::string RowsOf(const Table& table, const std::string& condition) {
    return fmt::format("SELECT DISTINCT {} FROM {} WHERE {}", QuotedColumnList(Referenced(table)),
                       table.quoted_name, condition);
  }

  // Adds the rows that a table's foreign keys to itself delete with these.
  std::string WithDescendants(const TableName& name, const std::string& rows, int depth) const {
    const Table& table = tables_.at(name);
    const std::string tree = fmt::format("binrelay_tree{}", depth);
    std::vector<std::string> columns;
    for (const std::string& column : Referenced(table)) columns.push_back("c." + QuoteName(column));
    std::string steps;
    for (const Link& link : table.children) {
      if (link.child != name || link.on_delete != Action::kCascade) continue;
      std::vector<std::string> matches;
      matches.reserve(link.child_columns.size());
      for (std::size_t i = 0; i < link.child_columns.size(); ++i) {
        matches.push_back(fmt::format("c.{}=p.{}", QuoteName(link.child_columns[i]),
                                      QuoteName(link.parent_columns[i])));
      }
      steps += fmt::format(" UNION SELECT {} FROM {} p JOIN {} c ON {}", Join(columns, ","), tree,
                           table.quoted_name, Join(matches, " AND "));
    }
    if (steps.empty()) return rows;
    return fmt::format("WITH RECURSIVE {0} AS (SELECT * FROM ({1}) roots{2}) SELECT * FROM {0}",
                       tree, rows, steps);
  }

  void UpdateChildren(const Link& link, const std::string& condition,
                      const std::vector<NewValue>& values, const std::set<TableName>& updated) {
    const Table& child = tables_.at(link.child);
    Update(link.child, RowsOf(child, condition), values, updated, true);
    std::vector<std::string> assignments;
    assignments.reserve(values.size());
    for (const NewValue& value : values) {
      assignments.push_back(QuoteName(value.column) + "=" + value.literal);
    }
    for (const std::string& column : child.self_updating) {
      if (std::ranges::count(values, column, &NewValue::column) > 0) continue;
      assignments.push_back(fmt::format("{0}={0}", QuoteName(column)));
    }
    statements_.push_back(fmt::format("UPDATE {} SET {} WHERE {}", child.quoted_name,
                                      Join(assignments, ","), condition));
  }

  const std::map<TableName, Table>& tables_;
  std::vector<std::string> statements_;
  int paths_ = 0;
};

Result<std::shared_ptr<const QuietCascades>> QuietCascades::Read(
    ServerSession& session, const TableName& table, const ForeignKeyIndex& foreign_keys) {
  auto cascades = std::make_shared<QuietCascades>();
  cascades->root_ = Lowered(table);
  cascades->tables_[cascades->root_].quoted_name = QuoteName(table);
  std::set<TableName> read;
  for (std::vector<TableName> parents = {cascades->root_}; !parents.empty();) {
    const TableName parent = parents.back();
    parents.pop_back();
    for (const ForeignKey* key : foreign_keys.ToChildrenOf(parent)) {
      if (!read.insert(key->child).second) continue;
      TRY(cascades->AddTable(session, key->child_as_named));
      parents.push_back(key->child);
    }
  }
  cascades->MarkWhatMatters();
  const Table& root = cascades->tables_[cascades->root_];
  const auto leads_there = [&cascades](const Link& link) {
    return link.on_update != Action::kNone && cascades->tables_[link.child].update_matters;
  };
  if (!root.delete_matters && !root.sets_null_on_update &&
      std::ranges::none_of(root.children, leads_there))
    return nullptr;
  return std::shared_ptr<const QuietCascades>(std::move(cascades));
}

bool QuietCascades::IsReferenced(const std::string& column) const {
  return std::ranges::count(Walk::Referenced(tables_.at(root_)), column) > 0;
}

Result<std::vector<std::string>> QuietCascades::BeforeDelete(const std::string& where) const {
  Walk walk(*this);
  walk.Delete(root_, Walk::RootRows(tables_.at(root_), where), 1);
  return walk.Finish();
}

Result<std::vector<std::string>> QuietCascades::BeforeUpdate(
    const std::string& where, const std::vector<NewValue>& values) const {
  Walk walk(*this);
  walk.Update(root_, Walk::RootRows(tables_.at(root_), where), values, {}, replaces_updates());
  return walk.Finish();
}

Status QuietCascades::AddTable(ServerSession& session, const TableName& name) {
  TRY_ASSIGN(const TargetTable described, TargetTable::Describe(session, name));
  Table& table = tables_[Lowered(name)];
  table.quoted_name = QuoteName(name);
  for (const TargetColumn& column : described.columns) {
    if (column.updates_itself) table.self_updating.push_back(ToLower(column.name));
  }
  TRY_ASSIGN(const ResultSet shown, session.Query("SHOW CREATE TABLE " + QuoteName(name)));
  AddLinks(Lowered(name), shown.Text(0, "Create Table"));
  return Status::Ok();
}

// The catalogue of an older TiDB lacks some of the parent's columns, so this reads the definition.
void QuietCascades::AddLinks(const TableName& child, const std::string& definition) {
  Tokens tokens(definition, {}, SIZE_MAX);
  const auto take_action = [&tokens] {
    if (tokens.Accept("CASCADE")) return Action::kCascade;
    if (tokens.Accept("SET NULL")) return Action::kSetNull;
    if (!tokens.Accept("NO ACTION") && !tokens.Accept("SET DEFAULT")) tokens.Accept("RESTRICT");
    return Action::kNone;
  };
  while (!tokens.AtEnd()) {
    if (!tokens.Accept("FOREIGN KEY")) {
      tokens.Next();
      continue;
    }
    Link link{child, TakeKeyColumns(tokens)};
    tokens.Accept("REFERENCES");
    TableName parent{child.schema, ToLower(tokens.Next().text)};
    if (tokens.Accept(".")) parent = {parent.table, ToLower(tokens.Next().text)};
    link.parent_columns = TakeKeyColumns(tokens);
    if (tokens.Accept("ON DELETE")) link.on_delete = take_action();
    if (tokens.Accept("ON UPDATE")) link.on_update = take_action();
    if (link.parent_columns.size() != link.child_columns.size()) continue;
    if (link.on_update == Action::kSetNull) tables_[parent].sets_null_on_update = true;
    tables_[parent].children.push_back(std::move(link));
  }
}

void QuietCascades::MarkWhatMatters() {
  for (bool has_news = true; std::exchange(has_news, false);) {
    for (auto& [name, table] : tables_) {
      bool by_update = !table.self_updating.empty() || table.sets_null_on_update;
      bool by_delete = false;
      for (const Link& link : table.children) {
        const Table& child = tables_.at(link.child);
        by_update = by_update || (link.on_update != Action::kNone && child.update_matters);
        by_delete = by_delete || (link.on_delete == Action::kSetNull && child.update_matters) ||
                    (link.on_delete == Action::kCascade && child.delete_matters);
      }
      has_news = has_news || by_update != table.update_matters || by_delete != table.delete_matters;
      table.update_matters = by_update;
      table.delete_matters = by_delete;
    }
  }
}

}  // namespace binrelay
