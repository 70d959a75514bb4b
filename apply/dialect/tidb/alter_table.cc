#include "apply/dialect/tidb/alter_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/print.h"
#include "apply/schema/sql_text.h"

namespace binrelay {
namespace {

class TiDbAlter {
  using Edit = schema::TableDiff::ColumnEdit;

 public:
  explicit TiDbAlter(const Alteration& alteration)
      : alteration_(alteration), diff_(alteration.diff) {}

  Result<std::vector<DdlStep>> Run() {
    for (const Edit& edit : diff_.columns) {
      if (edit.from != nullptr || !edit.to->auto_increment) continue;
      return Status(kUnsupportedDefinition, "TiDB cannot add the AUTO_INCREMENT column " +
                                                QuoteName(edit.to->name) + " to a table");
    }
    ChangeOptions();
    DropConstraints();
    DropIndexes();
    DropColumns();
    ChangeColumns();
    PlaceColumns();
    AddKeys();
    if (const std::string clause = alteration_.PartitionClause(); !clause.empty()) Add(clause);
    return std::move(steps_);
  }

 private:
  void Add(const std::string& clause) { steps_.push_back({alteration_.Head() + clause}); }
  static std::string Sql(const schema::Column& column) {
    return schema::ColumnSql(column, Flavor::kMySql);
  }

  // Every column's collation is spelled out, so the table's only matters to the application later.
  void ChangeOptions() {
    for (const std::string& option : alteration_.OptionClauses()) Add(option);
    const std::string& was = alteration_.before.collation;
    const std::string& is = alteration_.after.collation;
    if (was == is) return;
    if (schema::CharsetOf(is) == "utf8mb4" || schema::CharsetOf(is) == schema::CharsetOf(was))
      return Add(schema::CollationSql(is));
    alteration_.translator.Note("the table's default stays " + was +
                                ", since TiDB cannot narrow it");
  }

  void DropConstraints() {
    for (const schema::ForeignKey* key : diff_.dropped_foreign_keys)
      Add("DROP FOREIGN KEY " + QuoteName(key->name));
    for (const schema::Check* check : diff_.dropped_checks)
      Add("DROP CHECK " + QuoteName(check->name));
  }

  // A foreign key must never be without an index, so one that can be added at once goes first.
  void DropIndexes() {
    for (const schema::Index* index : diff_.added_indexes) {
      const auto is_touched = [index](const Edit& edit) { return index->Uses(edit.to->name); };
      const bool is_early = !diff_.dropped_indexes.empty() &&
                            !schema::FindNamed(alteration_.before.indexes, index->name) &&
                            std::ranges::none_of(diff_.columns, is_touched);
      is_early ? Add("ADD " + schema::IndexSql(*index, Flavor::kMySql))
               : late_indexes_.push_back(index);
    }
    for (const schema::Index* index : diff_.dropped_indexes) {
      Add(index->kind == schema::Index::Kind::kPrimary ? "DROP PRIMARY KEY"
                                                       : "DROP INDEX " + QuoteName(index->name));
    }
    for (const auto& [from, to] : diff_.altered_indexes) {
      Add(from->name == to->name
              ? fmt::format("ALTER INDEX {} {}", QuoteName(to->name),
                            to->is_invisible ? "INVISIBLE" : "VISIBLE")
              : fmt::format("RENAME INDEX {} TO {}", QuoteName(from->name), QuoteName(to->name)));
    }
  }

  // A generated column goes before those that it is made of.
  void DropColumns() {
    for (const bool is_generated : {true, false}) {
      for (const schema::Column* column : diff_.dropped_columns | std::views::reverse) {
        if (column->is_generated() == is_generated) Add("DROP COLUMN " + QuoteName(column->name));
      }
    }
  }

  // Where one takes the name of another, that one first steps aside under a spare name.
  void ChangeColumns() {
    std::vector<std::pair<std::string, const Edit*>> changes;
    for (const Edit& edit : diff_.columns) {
      if (edit.from == nullptr || *edit.from == *edit.to) continue;
      std::string& name = changes.emplace_back(QuoteName(edit.from->name), &edit).first;
      const auto takes_its_name = [&edit](const Edit& other) {
        return &other != &edit && other.from != nullptr &&
               schema::SameName(other.to->name, edit.from->name);
      };
      if (std::ranges::none_of(diff_.columns, takes_its_name)) continue;
      const std::string spare = fmt::format("`binrelay_spare_{}`", changes.size());
      Add(fmt::format("RENAME COLUMN {} TO {}", std::exchange(name, spare), spare));
    }
    for (const auto& [name, edit] : changes) {
      const Edit in_place{edit->from, edit->to};
      Add(OnlyRenames(in_place)
              ? fmt::format("RENAME COLUMN {} TO {}", name, QuoteName(edit->to->name))
          : OnlyChangesDefault(in_place)
              ? fmt::format("ALTER COLUMN {} SET DEFAULT {}", name, schema::DefaultSql(*edit->to))
              : fmt::format("CHANGE COLUMN {} {}", name, Sql(*edit->to)));
    }
  }

  // In their new order, so that each finds the one before it.
  void PlaceColumns() {
    std::vector<std::pair<const schema::Column*, std::string>> fills;
    for (const Edit& edit : diff_.columns) {
      if (edit.from != nullptr) {
        if (edit.after) Add("MODIFY COLUMN " + Sql(*edit.to) + PositionSql(edit));
      } else if (std::optional<std::string> fill = alteration_.FillFor(*edit.to)) {
        Add("ADD COLUMN " + Sql(Alteration::Unfilled(*edit.to)) + PositionSql(edit));
        fills.emplace_back(edit.to, *std::move(fill));
      } else {
        AddColumn(edit);
      }
    }
    for (const auto& [column, value] : fills) {
      steps_.push_back({alteration_.FillStatement(*column, value)});
      Add("MODIFY COLUMN " + Sql(*column));
    }
  }

  // Older versions fill a new column from their own clock, whatever the session's timestamp.
  void AddColumn(const Edit& edit) {
    schema::Column column = *edit.to;
    if (std::exchange(column.is_stored, false)) {
      alteration_.translator.Note("the column " + column.name +
                                  " becomes virtual, since TiDB cannot add a stored one");
    }
    if (column.initial.kind != schema::Default::Kind::kNow)
      return Add("ADD COLUMN " + Sql(column) + PositionSql(edit));
    const std::string_view stem = kClockPlaceholder.substr(kClockPlaceholder.find('\''));
    column.initial = {
        schema::Default::Kind::kLiteral,
        schema::Expression::OfSql(fmt::format("{}{}'", stem, column.type.scale.value_or(0)))};
    Add("ADD COLUMN " + Sql(column) + PositionSql(edit));
    Add("MODIFY COLUMN " + Sql(*edit.to));
  }

  void AddKeys() {
    for (const schema::Index* index : late_indexes_)
      Add("ADD " + schema::IndexSql(*index, Flavor::kMySql));
    for (const schema::Check* check : diff_.added_checks) Add("ADD " + schema::CheckSql(*check));
    for (const schema::ForeignKey* key : diff_.added_foreign_keys)
      Add("ADD " + schema::ForeignKeySql(*key));
  }

  const Alteration& alteration_;
  const schema::TableDiff& diff_;
  std::vector<const schema::Index*> late_indexes_;
  std::vector<DdlStep> steps_;
};

}  // namespace

Result<std::vector<DdlStep>> PlanTiDbAlter(const Alteration& alteration) {
  return TiDbAlter(alteration).Run();
}

}  // namespace binrelay
