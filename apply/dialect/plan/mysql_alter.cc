#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/plan/alter.h"
#include "apply/schema/names.h"
#include "apply/schema/print.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

// One statement as a rule. A foreign key whose name is used again is dropped before it, and a
// column that has to be filled gets its final form, and its keys, after it.
class MySqlAlter {
 public:
  explicit MySqlAlter(const Alteration& alteration)
      : alteration_(alteration),
        diff_(alteration.diff),
        target_(alteration.translator.target()),
        flavor_(target_.version.flavor) {}

  std::vector<DdlStep> Run() {
    AddDrops();
    for (const schema::TableDiff::ColumnEdit& edit : diff_.columns) AddColumn(edit);
    AddKeys();
    AddOptions();
    std::vector<DdlStep> steps;
    const auto add = [&](const std::vector<std::string>& clauses, const std::string& partitions,
                         bool may_ignore) {
      const bool ignores = may_ignore && target_.is_mariadb() && alteration_.syntax != nullptr &&
                           alteration_.syntax->ignores_errors;
      const std::string sql =
          Join(clauses, ", ") + (clauses.empty() || partitions.empty() ? "" : " ") + partitions;
      if (!sql.empty())
        steps.push_back({alteration_.Head().insert(5, ignores ? " IGNORE" : "") + sql});
    };
    add(early_, "", false);
    add(main_, fills_.empty() ? alteration_.PartitionClause() : "", true);
    for (std::string& fill : fills_) steps.push_back({std::move(fill)});
    add(late_, fills_.empty() ? "" : alteration_.PartitionClause(), true);
    return steps;
  }

 private:
  // Whether dropping the columns does all that is to happen to it. It is then not named, since the
  // target may do without it.
  bool FollowsItsColumns(const schema::Index& index) const {
    schema::Index rest = index;
    const auto is_dropped = [this](const schema::KeyPart& part) {
      return std::ranges::count(diff_.dropped_columns, part.column, &schema::Column::name) > 0 &&
             !schema::FindNamed(alteration_.after.columns, part.column);
    };
    if (std::erase_if(rest.parts, is_dropped) == 0 || index.kind == schema::Index::Kind::kPrimary)
      return false;
    const schema::Index* const wanted = schema::FindNamed(alteration_.after.indexes, index.name);
    if (rest.parts.empty()) return wanted == nullptr;
    return wanted != nullptr && *wanted == rest && !(index.is_unique() && target_.is_mariadb());
  }

  void AddDrops() {
    for (const schema::ForeignKey* key : diff_.dropped_foreign_keys) {
      const bool is_used_again =
          schema::FindNamed(alteration_.after.foreign_keys, key->name) != nullptr;
      (is_used_again ? early_ : main_).push_back("DROP FOREIGN KEY " + QuoteName(key->name));
    }
    for (const schema::Check* check : diff_.dropped_checks) {
      main_.push_back((target_.is_mariadb() ? "DROP CONSTRAINT " : "DROP CHECK ") +
                      QuoteName(check->name));
    }
    for (const schema::Index* index : diff_.dropped_indexes) {
      if (FollowsItsColumns(*index)) continue;
      main_.push_back(index->kind == schema::Index::Kind::kPrimary
                          ? "DROP PRIMARY KEY"
                          : "DROP INDEX " + QuoteName(index->name));
    }
    for (const schema::Column* column : diff_.dropped_columns)
      main_.push_back("DROP COLUMN " + QuoteName(column->name));
  }

  // What is not restated stays as the target has it, which an operator may have widened.
  void AddColumn(const schema::TableDiff::ColumnEdit& edit) {
    const schema::Column& column = *edit.to;
    const std::string definition = schema::ColumnSql(column, flavor_);
    if (edit.from == nullptr) {
      const std::optional<std::string> fill = alteration_.FillFor(column);
      if (!fill) return main_.push_back("ADD COLUMN " + definition + alteration_.PositionSql(edit));
      main_.push_back("ADD COLUMN " + schema::ColumnSql(Alteration::Unfilled(column), flavor_) +
                      alteration_.PositionSql(edit));
      fills_.push_back(alteration_.FillStatement(column, *fill, alteration_.after.columns));
      late_.push_back("MODIFY COLUMN " + definition);
      filled_.push_back(column.name);
    } else if (OnlyRenames(edit) && target_.renames_columns) {
      main_.push_back(fmt::format("RENAME COLUMN {} TO {}", QuoteName(edit.from->name),
                                  QuoteName(column.name)));
    } else if (OnlyChangesDefault(edit)) {
      main_.push_back(
          fmt::format("ALTER COLUMN {} {}", QuoteName(column.name), NewDefaultSql(column)));
    } else {
      main_.push_back(fmt::format("CHANGE COLUMN {} {}{}", QuoteName(edit.from->name), definition,
                                  alteration_.PositionSql(edit)));
    }
  }

  void AddKeys() {
    for (const auto& [from, to] : diff_.altered_indexes) {
      const std::string_view state = target_.is_mariadb()
                                         ? (to->is_invisible ? "IGNORED" : "NOT IGNORED")
                                         : (to->is_invisible ? "INVISIBLE" : "VISIBLE");
      main_.push_back(
          from->name == to->name
              ? fmt::format("ALTER INDEX {} {}", QuoteName(to->name), state)
              : fmt::format("RENAME INDEX {} TO {}", QuoteName(from->name), QuoteName(to->name)));
    }
    for (const schema::Index* index : diff_.added_indexes) {
      const schema::Index* const was = schema::FindNamed(alteration_.before.indexes, index->name);
      if (was != nullptr && FollowsItsColumns(*was)) continue;
      const bool must_wait = std::ranges::any_of(
          filled_, [index](const std::string& name) { return index->Uses(name); });
      (must_wait ? late_ : main_).push_back("ADD " + schema::IndexSql(*index, flavor_));
    }
    std::vector<std::string>& last = fills_.empty() ? main_ : late_;
    for (const schema::ForeignKey* key : diff_.added_foreign_keys)
      last.push_back("ADD " + schema::ForeignKeySql(*key));
    for (const schema::Check* check : diff_.added_checks)
      last.push_back("ADD " + schema::CheckSql(*check));
  }

  void AddOptions() {
    const schema::Table& before = alteration_.before;
    const schema::Table& after = alteration_.after;
    if (before.engine != after.engine) main_.push_back("ENGINE = " + QuoteName(after.engine));
    if (before.collation != after.collation)
      main_.push_back("DEFAULT " + schema::CollationSql(after.collation));
    for (std::string& option : alteration_.OptionClauses()) main_.push_back(std::move(option));
  }

  const Alteration& alteration_;
  const schema::TableDiff& diff_;
  const DdlTraits& target_;
  Flavor flavor_;
  std::vector<std::string> early_, main_, fills_, late_;
  std::vector<std::string> filled_;
};

}  // namespace

Result<std::vector<DdlStep>> PlanMySqlAlter(const Alteration& alteration) {
  return MySqlAlter(alteration).Run();
}

}  // namespace binrelay
