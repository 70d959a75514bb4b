#include "apply/dialect/plan/planner.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "apply/dialect/plan/as_written.h"
#include "apply/dialect/plan/guards.h"
#include "apply/schema/interpret.h"
#include "apply/schema/names.h"
#include "apply/schema/print.h"
#include "apply/schema/sql_text.h"
#include "base/checksum.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

// The source's session, less all that changes how printed definitions are read.
StatementEvent SessionForPrintedSql(const Statement& statement) {
  constexpr std::uint64_t kShorthands =
      0x7ff00;  // Such as ANSI and ORACLE, which stand for several modes.
  StatementEvent session = statement.event;
  session.sql_mode &= ~(sql_mode::kAnsiQuotes | sql_mode::kNoBackslashEscapes |
                        sql_mode::kRealAsFloat | kShorthands);
  if (statement.flavor == Flavor::kMariaDb) session.sql_mode &= ~sql_mode::kEmptyStringIsNull;
  if (statement.kind == StatementKind::kCreateTable) session.sql_mode &= ~sql_mode::kNoZeroDates;
  session.sql_mode |= sql_mode::kPipesAsConcat;
  session.client_charset = AnyCollationOf("utf8mb4");
  if (CharsetOfCollation(session.connection_collation) != "utf8mb4")
    session.connection_collation = session.client_charset;
  session.explicit_defaults_for_timestamp = true;
  session.error = 0;
  return session;
}

std::vector<std::string> NewIn(const std::vector<std::string>& after,
                               const std::vector<std::string>& before) {
  std::vector<std::string> added = after;
  std::erase_if(
      added, [&before](const std::string& each) { return std::ranges::count(before, each) > 0; });
  return added;
}

class DdlPlanner {
  using enum StatementKind;

 public:
  DdlPlanner(const PlanRequest& request, const DdlTraits& target, AlterPlanner plan_alter)
      : request_(request),
        statement_(request.statement),
        syntax_(*statement_.syntax),
        target_(target),
        plan_alter_(plan_alter),
        was_(request.source, target),
        is_(request.source, target) {}

  Result<DdlPlan> Run() {
    TranslateTables();
    TRY_ASSIGN(DdlPlan plan, RunsAsWritten() ? AsWritten() : Printed());
    // What was refused before, and is still there, an operator has dealt with.
    if (const auto refusals = NewIn(is_.refusals(), was_.refusals()); !refusals.empty()) {
      return Status(kUnsupportedDefinition, refusals.front());
    }
    for (std::string& note : NewIn(is_.notes(), was_.notes()))
      plan.notes.push_back(std::move(note));
    if (!plan.steps.empty() && !changes_.empty()) {
      std::ranges::move(GuardsFor(request_, *changes_.front().source, target_),
                        std::back_inserter(plan.steps.front().guards));
    }
    return plan;
  }

 private:
  struct Change {
    const schema::TableChange* source;
    schema::TableChange translated;
  };

  void TranslateTables() {
    const auto translate = [](Translator& translator, const schema::TablePointer& table) {
      return table && table->has_definition()
                 ? std::make_shared<const schema::Table>(translator.Translate(*table))
                 : table;
    };
    for (const schema::TableChange& change : request_.change.tables) {
      if (change.is_side_effect || statement_.kind == kDropDatabase) continue;
      // A table that only moves has nothing new to note.
      changes_.push_back({&change,
                          {change.after ? translate(was_, change.before) : change.before,
                           translate(statement_.kind == kRenameTable ? was_ : is_, change.after),
                           change.origins}});
    }
    if (const auto& database = request_.change.database; database && database->collation) {
      database_collation_ = is_.TranslateCollation(*database->collation);
    }
  }

  bool IsLikeServer() const {
    const schema::ServerVersion source = request_.source;
    // A dump does not say which version made it, and spells out all that it means.
    return !target_.is_tidb && source.flavor == target_.version.flavor &&
           (source.number == 0 || source.IsSameSeries(target_.version));
  }

  bool RunsAsWritten() const {
    constexpr std::uint16_t kUnknownTable = 1051, kUnknownView = 4092;
    const std::uint16_t error = statement_.event.error;
    if (!request_.change.doubt.ok() ||
        (error != 0 && error != kUnknownTable && error != kUnknownView))
      return true;
    const bool has_same_words =
        !target_.is_tidb && request_.source.flavor == target_.version.flavor;
    if (syntax_.is_sequence && statement_.kind != kDropTable) return true;
    if (statement_.kind == kTablespace) return has_same_words;
    if (MayHideMissingNames()) return false;
    if (!IsLikeServer() || request_.is_rearranged || !is_.notes().empty() || !was_.notes().empty())
      return false;
    const bool is_view = statement_.kind == kCreateView || statement_.kind == kAlterView;
    if (is_view && request_.source.number == 0) return false;
    if (!syntax_.checks.empty() && !request_.source.is_mariadb() && !request_.source.IsMySql(80016))
      return false;
    return std::ranges::none_of(changes_, [this](const Change& change) {
      const schema::TableChange& table = *change.source;
      return table.after && (table.after->has_lacked_rollback || OnlyChangesCase(table));
    });
  }

  // MariaDB logs a DROP that found only some of its tables with all the names, and no error.
  bool MayHideMissingNames() const {
    return request_.source.is_mariadb() && !syntax_.is_conditional &&
           statement_.kind == kDropTable &&
           (statement_.objects.size() > 1 || request_.is_rearranged);
  }

  bool OnlyChangesCase(const schema::TableChange& change) const {
    return target_.folds_names && change.before && change.before->name != change.after->name &&
           schema::FoldCase(change.before->name) == schema::FoldCase(change.after->name);
  }

  // Without a definition, a foreign key that the source may have ignored cannot be left out.
  Result<DdlPlan> AsWritten() {
    if (syntax_.is_sequence && !target_.is_mariadb()) return SequenceRefusal();
    const bool lacks_rollback = !changes_.empty() && changes_[0].source->after &&
                                schema::LacksRollback(changes_[0].source->after->engine);
    for (const schema::KeyClause& key : syntax_.keys) {
      if (!key.foreign_key || (!lacks_rollback && (key.of_column.empty() || IsLikeServer())))
        continue;
      return Status(
          kUnfaithfulDdl,
          "binrelay cannot tell whether the source ignored this statement's foreign key, because " +
              request_.change.doubt.ToString());
    }
    TRY_ASSIGN(DdlPlan plan, PlanAsWritten(statement_, target_));
    if (!IsLikeServer() && !request_.change.doubt.ok()) {
      plan.notes.push_back("the statement runs as it was written, since " +
                           request_.change.doubt.ToString());
    }
    return plan;
  }

  Status SequenceRefusal() const {
    return {kUnsupportedDefinition,
            target_.product +
                " has no sequences that are compatible with MariaDB's. Exclude the sequence"};
  }

  Result<DdlPlan> Printed() {
    if (statement_.kind == kCreateView || statement_.kind == kAlterView)
      return PlanView(request_, is_);
    plan_.session = SessionForPrintedSql(statement_);
    switch (statement_.kind) {
      case kCreateDatabase:
      case kAlterDatabase:
      case kDropDatabase:
        PlanDatabase();
        break;
      case kCreateTable:
        TRY(PlanCreate());
        break;
      case kDropTable:
      case kDropView:
        PlanDrop();
        break;
      case kRenameTable:
        TRY(PlanRenames());
        break;
      case kTruncateTable:
        Add("TRUNCATE TABLE " + QuoteName(statement_.objects.front().name));
        break;
      case kTablespace:
        plan_.notes.push_back("the statement is left out, since " + target_.product +
                              " has no compatible tablespaces");
        break;
      default:
        TRY(PlanAlter());
    }
    return std::move(plan_);
  }

  void Add(std::string sql, bool skips_foreign_key_checks = false) {
    plan_.steps.push_back({std::move(sql), skips_foreign_key_checks});
  }

  void PlanDatabase() {
    const std::string name = QuoteName(statement_.objects.front().name);
    const bool drops = statement_.kind == kDropDatabase;
    if (drops || syntax_.or_replace) {
      Add("DROP DATABASE " + std::string(drops && !syntax_.is_conditional ? "" : "IF EXISTS ") +
          name);
    }
    if (drops) return;
    std::string options =
        database_collation_.empty() ? "" : " " + schema::CollationSql(database_collation_);
    for (const schema::OptionClause& option : syntax_.options) {
      const std::string clause = option.name + " = " + option.value;
      const bool is_known = !target_.is_tidb && request_.source.flavor == target_.version.flavor &&
                            (target_.version.IsMySql(80022) || target_.version.IsMariaDb(100500));
      is_known ? void(options += " " + clause) : plan_.notes.push_back(clause + " is left out");
    }
    if (statement_.kind == kCreateDatabase) {
      Add("CREATE DATABASE " + std::string(syntax_.is_conditional ? "IF NOT EXISTS " : "") + name +
          options);
    } else if (!options.empty()) {
      Add("ALTER DATABASE " + name + options);
    }
  }

  Status PlanCreate() {
    for (const auto& [source, change] : changes_) {
      if (!change.after) {
        Add("DROP TABLE IF EXISTS " + QuoteName(change.before->name), true);
        continue;
      }
      if (!change.after->has_definition()) return SequenceRefusal();
      const std::string* const counter = syntax_.Option("AUTO_INCREMENT");
      Add(fmt::format("CREATE TABLE {}{} {}", syntax_.is_conditional ? "IF NOT EXISTS " : "",
                      QuoteName(change.after->name),
                      schema::TableBodySql(*change.after, target_.version.flavor,
                                           counter ? "AUTO_INCREMENT = " + *counter : "")));
      plan_.expected.push_back(change);
    }
    return Status::Ok();
  }

  // TiDB makes a job for each table, so a crash could fall between two. A parent may then go before
  // its child.
  void PlanDrop() {
    const bool may_lack_some = syntax_.is_conditional || statement_.event.error != 0 ||
                               syntax_.is_sequence || MayHideMissingNames();
    const std::string verb =
        fmt::format("DROP {} {}", statement_.kind == kDropView ? "VIEW" : "TABLE",
                    may_lack_some ? "IF EXISTS " : "");
    std::vector<std::string> names;
    names.reserve(changes_.size());
    for (const Change& change : changes_) names.push_back(QuoteName(change.source->before->name));
    if (!target_.is_tidb && !names.empty()) names = {Join(names, ", ")};
    for (const std::string& name : names) Add(verb + name, true);
  }

  // From left to right, as the source goes about it.
  Status PlanRenames() {
    std::vector<std::string> pairs;
    std::map<TableName, schema::Table> as_renamed;
    for (const auto& [source, change] : changes_) {
      AddPair(*source, pairs);
      auto earlier = as_renamed.extract(change.before->name);
      as_renamed[change.after->name] =
          RenamedByTarget(earlier ? earlier.mapped() : *change.before, change.after->name);
    }
    AddRenames(pairs);
    for (const Change& change : changes_ | std::views::reverse) {
      const auto last = as_renamed.extract(change.translated.after->name);
      if (last && last.mapped().has_definition()) TRY(RenameConstraints(last.mapped(), change));
    }
    return Status::Ok();
  }

  void AddPair(const schema::TableChange& change, std::vector<std::string>& pairs) const {
    std::string from = QuoteName(change.before->name);
    if (OnlyChangesCase(change)) {
      const std::string spare = QuoteName(
          {change.before->name.schema, fmt::format("binrelay_spare_{:016x}", Xxh3(from))});
      pairs.push_back(std::exchange(from, spare) + " TO " + spare);
    }
    pairs.push_back(from + " TO " + QuoteName(change.after->name));
  }

  void AddRenames(std::vector<std::string> pairs) {
    if (!target_.is_tidb && !pairs.empty()) pairs = {Join(pairs, ", ")};
    for (const std::string& pair : pairs) Add("RENAME TABLE " + pair);
  }

  // TiDB renames no constraint with its table.
  schema::Table RenamedByTarget(const schema::Table& table, const TableName& name) const {
    schema::Table renamed = schema::Renamed(table, name, target_.version);
    for (std::size_t i = 0; target_.is_tidb && i < table.foreign_keys.size(); ++i) {
      renamed.foreign_keys[i].name = table.foreign_keys[i].name;
    }
    if (target_.is_tidb) renamed.checks = table.checks;
    return renamed;
  }

  // Gives them the names that later statements will use. The rows were checked before.
  Status RenameConstraints(const schema::Table& as_renamed, const Change& change) {
    const schema::Table& wanted = *change.translated.after;
    schema::Table present = wanted;
    if (as_renamed.foreign_keys.size() != wanted.foreign_keys.size()) return Status::Ok();
    for (std::size_t i = 0; i < wanted.foreign_keys.size(); ++i)
      present.foreign_keys[i].name = as_renamed.foreign_keys[i].name;
    present.checks = as_renamed.checks;
    const auto diff = schema::TableDiff::Between(present, wanted, change.source->origins);
    TRY_ASSIGN(const std::vector<DdlStep> steps,
               plan_alter_({present, wanted, diff, *change.source->after, nullptr, is_}));
    for (const DdlStep& step : steps) Add(step.sql, true);
    return Status::Ok();
  }

  Status PlanAlter() {
    if (changes_.empty()) return Status::Ok();
    const auto& [source, change] = changes_.front();
    const schema::Table& after = *change.after;
    if (change.before->name != after.name) {
      std::vector<std::string> pairs;
      AddPair(*source, pairs);
      AddRenames(pairs);
    }
    if (!after.has_definition()) return Status::Ok();
    const auto before =
        std::make_shared<const schema::Table>(RenamedByTarget(*change.before, after.name));
    const auto diff = schema::TableDiff::Between(*before, after, change.origins);
    const Alteration alteration{*before, after, diff, *source->after, &syntax_, is_};
    TRY_ASSIGN(std::vector<DdlStep> steps, plan_alter_(alteration));
    // A copy of the table would check rows that the source has let in. A new key needs its parent.
    for (DdlStep& step : steps) step.skips_foreign_key_checks = diff.added_foreign_keys.empty();
    std::ranges::move(steps, std::back_inserter(plan_.steps));
    if (const auto& clause = syntax_.partition_change;
        clause && clause->verb == schema::PartitionClause::Verb::kExchange) {
      Add(fmt::format("{}EXCHANGE PARTITION {} WITH TABLE {}{}", alteration.Head(),
                      schema::NameListSql(clause->names), QuoteName(statement_.objects.back().name),
                      clause->validates || target_.is_mariadb() ? "" : " WITHOUT VALIDATION"));
    }
    plan_.expected.push_back({before, change.after, change.origins});
    return Status::Ok();
  }

  const PlanRequest& request_;
  const Statement& statement_;
  const schema::Syntax& syntax_;
  const DdlTraits& target_;
  AlterPlanner plan_alter_;
  Translator was_;  // For the definitions before the statement,
  Translator is_;   // and after it.
  std::vector<Change> changes_;
  std::string database_collation_;
  DdlPlan plan_;
};

}  // namespace

Result<DdlPlan> PlanStatement(const PlanRequest& request, const DdlTraits& target,
                              AlterPlanner plan_alter) {
  return DdlPlanner(request, target, plan_alter).Run();
}

}  // namespace binrelay
