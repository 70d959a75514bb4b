#include "apply/dialect/tidb/alter_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <ranges>

#include "apply/dialect/tidb/column_change.h"
#include "apply/dialect/tidb/obstacles.h"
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

  std::vector<DdlStep> Run() {
    ChangeOptions();
    DropConstraints();
    DropIndexes();
    DropColumns();
    ChangeColumns();
    PlaceColumns();
    AddKeys();
    ChangePartitions();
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
    alteration_.translator.Note("the table's default collation stays " + was +
                                ", since TiDB cannot change a table to a narrower character set");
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
    std::vector<std::pair<std::string, const schema::Column*>> copies;
    for (const auto& [name, edit] : changes) {
      const Edit in_place{edit->from, edit->to};
      if (!OnlyRenames(in_place) && ChangeOnTiDb(*edit->from, *edit->to) == ColumnChange::kCopy) {
        copies.emplace_back(name, edit->to);
        continue;
      }
      Add(OnlyRenames(in_place)
              ? fmt::format("RENAME COLUMN {} TO {}", name, QuoteName(edit->to->name))
          : OnlyChangesDefault(in_place)
              ? fmt::format("ALTER COLUMN {} {}", name, NewDefaultSql(*edit->to))
              : fmt::format("CHANGE COLUMN {} {}", name, Sql(*edit->to)));
    }
    for (const auto& [name, column] : copies) CopyColumn(name, *column);
  }

  bool IsAdded(const schema::Column& column) const {
    return std::ranges::any_of(diff_.columns, [&column](const Edit& edit) {
      return edit.from == nullptr && edit.to->name == column.name;
    });
  }

  void CopyColumn(const std::string& name, const schema::Column& column) {
    schema::Column spare = Alteration::Unfilled(column);
    spare.name = "binrelay_copy";
    spare.auto_increment = false;
    Add("ADD COLUMN " + Sql(spare) + " AFTER " + name);
    std::vector<schema::Column> kept = alteration_.after.columns;
    std::erase_if(kept, [this](const schema::Column& each) { return IsAdded(each); });
    steps_.push_back({alteration_.FillStatement(spare, name, kept)});
    Add("DROP COLUMN " + name);
    Add("CHANGE COLUMN " + QuoteName(spare.name) + " " + Sql(column));
  }

  void ChangePartitions() {
    const schema::Partitioning& was = alteration_.before.partitioning;
    const schema::Partitioning& is = alteration_.after.partitioning;
    if (was.empty() != is.empty())
      return Add(is.empty() ? "REMOVE PARTITIONING" : schema::PartitioningSql(is));
    if (const std::string clause = alteration_.PartitionClause(); !clause.empty()) Add(clause);
  }

  // In their new order, so that each finds the one before it.
  void PlaceColumns() {
    std::vector<std::pair<const schema::Column*, std::string>> fills;
    for (const Edit& edit : diff_.columns) {
      if (edit.from != nullptr) {
        if (edit.after) Add("MODIFY COLUMN " + Sql(*edit.to) + alteration_.PositionSql(edit));
      } else if (std::optional<std::string> fill = alteration_.FillFor(*edit.to)) {
        Add("ADD COLUMN " + Sql(Alteration::Unfilled(*edit.to)) + alteration_.PositionSql(edit));
        fills.emplace_back(edit.to, *std::move(fill));
      } else {
        AddColumn(edit);
      }
    }
    for (const auto& [column, value] : fills) {
      steps_.push_back({alteration_.FillStatement(*column, value, alteration_.after.columns)});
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
      return Add("ADD COLUMN " + Sql(column) + alteration_.PositionSql(edit));
    const std::string_view stem = kClockPlaceholder.substr(kClockPlaceholder.find('\''));
    column.initial = {
        schema::Default::Kind::kLiteral,
        schema::Expression::OfSql(fmt::format("{}{}'", stem, column.type.scale.value_or(0)))};
    Add("ADD COLUMN " + Sql(column) + alteration_.PositionSql(edit));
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

Status CheckCanBeMade(const schema::TableDiff::ColumnEdit& edit) {
  if (edit.to->auto_increment && (edit.from == nullptr || !edit.from->auto_increment)) {
    return {kUnsupportedDefinition,
            fmt::format("TiDB cannot add the AUTO_INCREMENT column {} to an existing table. Copy "
                        "the table again with binrelay apply recopy",
                        QuoteName(edit.to->name))};
  }
  return Status::Ok();
}

// A stored column that is added becomes virtual, and then follows the zone of whoever reads it.
Status CheckReadsAlikeAsVirtual(const schema::Column& column, const schema::Table& table) {
  const auto is_zoned_input = [&column](const schema::Column& input) {
    return input.type.name == "timestamp" && column.generation.Names(input.name);
  };
  if (!column.is_stored || std::ranges::none_of(table.columns, is_zoned_input)) return Status::Ok();
  return {
      kUnsupportedDefinition,
      fmt::format(
          "TiDB cannot add or change the stored column {}, and as a virtual column its value would "
          "depend on each reader's time zone. Copy the table again with binrelay apply recopy",
          QuoteName(column.name))};
}

// Whether a key is clustered depends on settings that no definition shows.
RowGuard ClusteredKeyGuard(const TableName& table) {
  return {fmt::format("SELECT 1 FROM information_schema.tables WHERE table_schema = {} AND "
                      "table_name = {} AND tidb_pk_type = 'CLUSTERED'",
                      Quoted(table.schema), Quoted(table.table)),
          {kUnsupportedDefinition,
           "TiDB cannot change a clustered primary key, nor convert one of its columns. Copy the "
           "table again with binrelay apply recopy. With clustered_keys = false under [target], "
           "new tables get primary keys that can be changed"}};
}

}  // namespace

Result<std::vector<DdlStep>> PlanTiDbAlter(const Alteration& alteration) {
  const ClearedTable cleared = WithoutObstacles(alteration);
  const schema::Table& between = cleared.table;
  const auto first = schema::TableDiff::Between(alteration.before, between, cleared.origins);
  const auto second = schema::TableDiff::Between(between, alteration.after, cleared.onward);
  for (const schema::TableDiff::ColumnEdit& edit : second.columns) {
    TRY(CheckCanBeMade(edit));
    if (edit.from == nullptr) TRY(CheckReadsAlikeAsVirtual(*edit.to, alteration.after));
  }
  Translator& translator = alteration.translator;
  std::vector<DdlStep> steps =
      TiDbAlter({alteration.before, between, first, between, nullptr, translator}).Run();
  std::ranges::move(TiDbAlter({between, alteration.after, second, alteration.on_source,
                               alteration.syntax, translator})
                        .Run(),
                    std::back_inserter(steps));
  const auto drops_key = [](const schema::TableDiff& diff) {
    return std::ranges::count(diff.dropped_indexes, schema::Index::Kind::kPrimary,
                              &schema::Index::kind) > 0;
  };
  if (drops_key(first) || drops_key(second))
    steps.front().guards.push_back(ClusteredKeyGuard(alteration.before.name));
  return steps;
}

}  // namespace binrelay
