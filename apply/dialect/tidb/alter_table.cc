#include "apply/dialect/tidb/alter_table.h"

#include <fmt/core.h>

#include <map>

#include "apply/dialect/tidb/charsets.h"
#include "apply/dialect/tidb/definitions.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

// In the source's statement, what is dropped or changed goes by its old name, whereas AFTER and new
// keys go by the new names. Columns are placed in the order of their clauses.
enum class Stage {
  kOptions,
  kDropForeignKeys,
  kDropKeys,
  kDropColumns,
  kChange,
  kFreeNames,
  kRename,
  kPlaceColumns,
  kConvert,
  kAddKeys,
  kAddForeignKeys,
  kPartitions,
  kRenameTable,
};

struct Renaming {
  std::string_view what;  // COLUMN or INDEX.
  std::string from;
  std::string to;
  std::string attributes;  // If it is a CHANGE.
};

// FIRST or AFTER, if the attributes end with that.
std::string TakePosition(Phrase& attributes) {
  for (const auto& [word, length] : {std::pair("AFTER", 2U), std::pair("FIRST", 1U)}) {
    if (attributes.size() > length && attributes.Has(attributes.size() - length, word)) {
      return " " + attributes.Take(attributes.size() - length).Text();
    }
  }
  return "";
}

std::string TakeName(Phrase& clause) { return clause.Take(0, 1)[0].text; }

// They say how to store the table or how to go about the change.
bool IsMereAdvice(const Phrase& option) {
  return option.HasOneOf(0, {"ALGORITHM",
                             "LOCK",
                             "FORCE",
                             "WAIT",
                             "NOWAIT",
                             "DISABLE KEYS",
                             "ENABLE KEYS",
                             "ENGINE",
                             "ROW_FORMAT",
                             "KEY_BLOCK_SIZE",
                             "COMPRESSION",
                             "ENCRYPTION",
                             "TABLESPACE",
                             "AVG_ROW_LENGTH",
                             "MAX_ROWS",
                             "MIN_ROWS",
                             "CHECKSUM",
                             "PACK_KEYS",
                             "DELAY_KEY_WRITE",
                             "STATS_PERSISTENT",
                             "STATS_AUTO_RECALC",
                             "STATS_SAMPLE_PAGES",
                             "WITH VALIDATION",
                             "WITHOUT VALIDATION"});
}

class Planner {
 public:
  explicit Planner(TranslationContext& context) : context_(context) {}

  Status Read(Phrase changes) {
    ReadPartitioning(changes);
    if (const auto order = changes.Find("ORDER BY")) LeaveOut(changes.Take(*order));
    for (Phrase& clause : changes.SplitAtCommas()) TRY(ReadClause(clause));
    PlanRenamings();
    if (charset_options_.empty()) return Status::Ok();
    TRY(TranslateDefaultCharset(charset_options_, context_));
    Plan(Stage::kOptions, charset_options_.Text());
    return Status::Ok();
  }

  std::vector<std::string> Steps() const {
    const std::string head = "ALTER TABLE " + QuoteName(context_.statement.objects[0].name) + " ";
    std::vector<std::string> steps;
    steps.reserve(plan_.size());
    for (const auto& [stage, change] : plan_) steps.push_back(head + change);
    return steps;
  }

 private:
  void Plan(Stage stage, std::string change) { plan_.emplace(stage, std::move(change)); }
  void LeaveOut(const Phrase& words) { context_.Note(words.Text() + " is left out"); }

  // It comes last, needs no comma before it, and may have commas of its own.
  void ReadPartitioning(Phrase& changes) {
    std::optional<std::size_t> at = changes.Find("PARTITION");
    if (at && *at > 0 && !changes.Has(*at, "PARTITION BY")) --*at;
    if (!at) at = changes.Find("REMOVE PARTITIONING");
    if (!at) return;
    const Phrase clause = changes.Take(*at);
    if (clause.HasOneOf(0, {"ANALYZE", "CHECK", "OPTIMIZE", "REBUILD", "REPAIR"})) {
      return LeaveOut(clause);
    }
    Plan(Stage::kPartitions, clause.Text());
  }

  Status ReadClause(Phrase& clause) {
    if (clause.Accept("ADD")) return ReadAdd(clause);
    if (clause.HasOneOf(0, {"CHANGE", "MODIFY"})) return ReadChange(clause);
    if (clause.Accept("CONVERT TO")) {
      clause.Insert(0, "CONVERT TO");
      TRY(TranslateDefaultCharset(clause, context_));
      Plan(Stage::kConvert, clause.Text());
    } else if (clause.Has(0, "DROP")) {
      const bool is_key = IsKeyDefinition(clause.Slice(1));
      const Stage stage = is_key ? Stage::kDropKeys : Stage::kDropColumns;
      Plan(clause.Has(1, "FOREIGN") ? Stage::kDropForeignKeys : stage, clause.Text());
    } else if (clause.Has(0, "RENAME")) {
      ReadRename(clause);
    } else if (!clause.Has(0, "ALTER")) {
      ReadOptions(clause);
    } else if (clause.Find("SET VISIBLE") || clause.Find("SET INVISIBLE")) {
      LeaveOut(clause);
    } else {
      Plan(Stage::kChange, clause.Text());
    }
    return Status::Ok();
  }

  // Each option would be a job of its own.
  void ReadOptions(Phrase& options) {
    while (!options.empty()) {
      options.Accept("DEFAULT");
      std::size_t value = options.Has(1, "SET") ? 2 : 1;
      if (options.Has(value, "=")) ++value;
      const std::size_t end = options.HasOneOf(0, {"FORCE", "NOWAIT"}) ? 1 : value + 1;
      if (options.HasOneOf(0, {"CHARACTER SET", "CHAR SET", "CHARSET"})) {
        charset_options_.Insert(0, options.Take(0, end));
      } else if (options.Has(0, "COLLATE")) {
        charset_options_.Insert(charset_options_.size(), options.Take(0, end));
      } else if (IsMereAdvice(options)) {
        LeaveOut(options.Take(0, end));
      } else {
        const bool is_known = options.HasOneOf(0, {"COMMENT", "AUTO_INCREMENT"});
        Plan(Stage::kOptions, options.Take(0, is_known ? end : Phrase::kRest).Text());
      }
    }
  }

  void ReadRename(const Phrase& clause) {
    if (!clause.HasOneOf(1, {"COLUMN", "INDEX", "KEY"})) {
      return Plan(Stage::kRenameTable,
                  "RENAME TO " + QuoteName(context_.statement.objects.back().name));
    }
    renamings_.push_back(
        {clause.Has(1, "COLUMN") ? "COLUMN" : "INDEX", clause[2].text, clause[4].text});
  }

  Status ReadAdd(Phrase& clause) {
    const bool is_column = clause.Accept("COLUMN");
    const std::string guard = clause.Accept("IF NOT EXISTS") ? "IF NOT EXISTS " : "";
    std::vector<Phrase> definitions = {clause};
    if (clause.Has(0, "(")) definitions = clause.Slice(1, clause.After(0) - 1).SplitAtCommas();
    for (Phrase& definition : definitions) {
      if ((is_column && !clause.Has(0, "(")) || !IsKeyDefinition(definition)) {
        TRY(AddColumn(guard, definition));
        continue;
      }
      TRY(TranslateKey(definition, context_));
      const Stage stage = definition.Find("REFERENCES") ? Stage::kAddForeignKeys : Stage::kAddKeys;
      if (!definition.empty()) Plan(stage, "ADD " + definition.Text());
    }
    return Status::Ok();
  }

  Status AddColumn(const std::string& guard, Phrase& column) {
    const std::string name = QuoteName(TakeName(column));
    const std::string position = TakePosition(column);
    if (column.Find("AUTO_INCREMENT") || column.Has(0, "SERIAL")) {
      return Status::Diverged("TiDB cannot add the AUTO_INCREMENT column " + name + " to a table");
    }
    if (MayFollowClock(column, context_)) {
      return Status::Diverged("without explicit_defaults_for_timestamp, the default of " + name +
                              " depends on the table's other columns. Spell it out");
    }
    TRY(ReadAttributes(name, column));
    if (column.Remove("STORED") || column.Remove("PERSISTENT")) {
      context_.Note("the column " + name + " becomes virtual, since TiDB cannot add a stored one");
    }
    const std::optional<Phrase> filled = guard.empty() ? WithClockStopped(column) : std::nullopt;
    Plan(Stage::kPlaceColumns, fmt::format("ADD COLUMN {}{} {}{}", guard, name,
                                           filled.value_or(column).Text(), position));
    if (filled) {
      Plan(Stage::kPlaceColumns, fmt::format("MODIFY COLUMN {} {}", name, column.Text()));
      context_.Note("the column " + name + " is first filled with the source's time");
    }
    return Status::Ok();
  }

  // Older versions fill a new column from their own clock, whatever the session's timestamp.
  static std::optional<Phrase> WithClockStopped(Phrase column) {
    const std::size_t at = column.Find("DEFAULT").value_or(column.size());
    if (!column.HasOneOf(at + 1, {"CURRENT_TIMESTAMP", "NOW", "LOCALTIME", "LOCALTIMESTAMP"})) {
      return std::nullopt;
    }
    column.Take(at, column.Has(at + 2, "(") ? column.After(at + 2) : at + 2);
    const std::string digits = column.Has(1, "(") ? column[2].text : "0";
    column.Insert(at, fmt::format("{}{}'", kClockPlaceholder, digits));
    return column;
  }

  Status ReadChange(Phrase& clause) {
    const bool names_twice = clause.Take(0, 1).Has(0, "CHANGE");
    clause.Accept("COLUMN");
    const std::string guard = clause.Accept("IF EXISTS") ? "IF EXISTS " : "";
    const std::string from = TakeName(clause);
    const std::string to = names_twice ? TakeName(clause) : from;
    const std::string position = TakePosition(clause);
    TRY(ReadAttributes(QuoteName(to), clause));
    if (from != to) renamings_.push_back({"COLUMN", from, to, clause.Text()});
    if (from == to || !position.empty()) {
      Plan(position.empty() ? Stage::kChange : Stage::kPlaceColumns,
           fmt::format("MODIFY COLUMN {}{} {}{}", guard, QuoteName(to), clause.Text(), position));
    }
    return Status::Ok();
  }

  // TiDB takes no key among the attributes of a column that is added or changed.
  Status ReadAttributes(const std::string& name, Phrase& attributes) {
    if (attributes.Remove("UNIQUE KEY") || attributes.Remove("UNIQUE")) {
      Plan(Stage::kAddKeys, "ADD UNIQUE (" + name + ")");
    }
    if (attributes.Remove("PRIMARY KEY") || attributes.Remove("KEY")) {
      Plan(Stage::kAddKeys, "ADD PRIMARY KEY (" + name + ")");
      if (!attributes.Find("NOT NULL")) attributes.Append("NOT NULL");
    }
    return TranslateColumn(attributes, "", context_);
  }

  // Where one takes the name of another, that one first steps aside under a spare name.
  void PlanRenamings() {
    for (const Renaming& renaming : renamings_) {
      const auto takes_its_name = [&renaming](const Renaming& other) {
        return &other != &renaming && other.what == renaming.what &&
               EqualsIgnoreCase(other.to, renaming.from);
      };
      std::string from = QuoteName(renaming.from);
      if (std::ranges::any_of(renamings_, takes_its_name)) {
        const std::string spare = fmt::format("`binrelay_spare_{}`", plan_.size());
        Plan(Stage::kFreeNames, fmt::format("RENAME {} {} TO {}", renaming.what, from, spare));
        from = spare;
      }
      const std::string to = QuoteName(renaming.to);
      Plan(Stage::kRename,
           renaming.attributes.empty()
               ? fmt::format("RENAME {} {} TO {}", renaming.what, from, to)
               : fmt::format("CHANGE COLUMN {} {} {}", from, to, renaming.attributes));
    }
  }

  TranslationContext& context_;
  std::multimap<Stage, std::string> plan_;
  std::vector<Renaming> renamings_;
  Phrase charset_options_;
};

}  // namespace

Result<std::vector<std::string>> TranslateAlterTable(Phrase changes, TranslationContext& context) {
  Planner planner(context);
  TRY(planner.Read(std::move(changes)));
  return planner.Steps();
}

}  // namespace binrelay
