#include "apply/sync/ddl/schema_changes.h"

#include <algorithm>
#include <array>

#include "apply/dialect/fingerprint.h"
#include "apply/schema/print.h"
#include "apply/schema/respell.h"
#include "apply/server/own_table.h"
#include "apply/stream/rows_as_statement.h"
#include "apply/sync/merge/table_changes.h"
#include "apply/sync/merge/view_changes.h"
#include "base/checksum.h"

namespace binrelay {
namespace {

// An import has no place in the binlog, so each of its statements stands alone.
TransactionProgress ProgressOfImport() {
  return {{.start = {"import " + ToHex(RandomBytes(8))}}, {}};
}

// Whether the first release made one job of it on TiDB, as running its text does.
bool WasOneStepOnTiDb(const schema::Syntax& syntax) {
  const auto is_plain = [](const schema::ColumnClause& clause) {
    return clause.column.initial.kind != schema::Default::Kind::kNow &&
           (clause.replaces.empty() || !clause.after);
  };
  const std::size_t clauses = syntax.columns.size() + syntax.column_tweaks.size() +
                              syntax.keys.size() + syntax.key_tweaks.size() + syntax.checks.size() +
                              syntax.drops.size() + syntax.options.size() +
                              (syntax.new_name ? 1 : 0) + (syntax.partitioning ? 1 : 0) +
                              (syntax.default_charset.empty() ? 0 : 1);
  return clauses <= 1 && std::ranges::all_of(syntax.columns, is_plain);
}

// The CREATE TABLE for what an ALTER leaves.
Result<Ddl> CreationOfResult(const Ddl& alter) {
  const auto table =
      std::ranges::find(alter.change.tables, false, &schema::TableChange::is_side_effect);
  if (table == alter.change.tables.end() || !table->after || !table->after->has_definition())
    return Status(kUnsupportedDefinition, "binrelay cannot work out the table's definition after " +
                                              alter.statement.Excerpt());
  const schema::Table& after = *table->after;
  TRY_ASSIGN(Ddl create, alter.Restated(fmt::format("CREATE TABLE {} {}", QuoteName(after.name),
                                                    TableBodySql(after, alter.source.flavor))));
  create.statement.event.checks_foreign_keys = false;
  create.change = {{{nullptr, table->after}}};
  create.source = alter.source;
  create.is_rearranged = true;
  return create;
}

}  // namespace

SchemaChanges::SchemaChanges(Target& target, Checkpoint& checkpoint, Migration& migration,
                             const std::string& source, const SourceSettings& settings, Log log)
    : target_(target),
      checkpoint_(checkpoint),
      server_(schema::ServerRules::Of(settings.variable)),
      rules_(migration.rules.ForSource(server_.lower_case_table_names)),
      lock_(migration.schema_lock, target.waiter()),
      directory_(target, migration, rules_, source, server_.version),
      store_(target, checkpoint, source),
      source_(target, store_, server_, rules_, directory(),
              migration.sources.contains(source) ? std::optional(migration.sources.at(source))
                                                 : std::nullopt,
              log),
      runner_(
          target, checkpoint,
          [settings] {
            return SourceZone{settings.time_zone, settings.variable("system_time_zone")};
          },
          migration.has_clustered_keys ? SessionSettings()
                                       : SessionSettings{{"tidb_enable_clustered_index", "OFF"}},
          log),
      log_(std::move(log)) {}

Status SchemaChanges::Open() {
  TRY(store_.Open());
  TRY(lock_.LockShared());
  if (!rules_.rearrange()) {
    TRY(former_merges_.Load());
    if (!former_merges_.shares_table()) return Status::Ok();
    // A DROP or a TRUNCATE of this source's shard must not take the other source's rows along.
    ++rules_.sources;
    source_.SetDirectory(&directory_);
  }
  return directory_.Open();
}

Result<Statement> SchemaChanges::Understand(const Statement& statement) const {
  return server_.lower_case_table_names == 1 ? schema::FoldNames(statement) : statement;
}

Result<SchemaChanges::Omission> SchemaChanges::ReasonToSkip(const Statement& statement) {
  using enum StatementKind;
  if (statement.kind >= kTrigger && statement.kind <= kAdministration)
    return NameOf(statement.kind);
  const auto all = [&statement](auto holds) {
    return !statement.objects.empty() &&
           std::ranges::all_of(statement.objects, holds, &NamedObject::name);
  };
  if (all([](const TableName& name) { return IsSystemSchema(name.schema); }) ||
      (statement.kind == kRows && IsOnSystemTables(statement)))
    return "system schema";
  if (all([this](const TableName& name) { return !rules_.Includes(name); })) return "excluded";

  // Rows that were logged as a statement go only if a filter ignores all that it may have done.
  std::vector<std::string_view> kinds;
  for (const RowOp op : statement.syntax->row_ops) kinds.push_back(NameOf(op));
  if (statement.kind == kRenameTable && !rules_.filters.empty()) {
    TRY_ASSIGN(const bool is_about_views, IsAboutViews(statement));
    kinds = {is_about_views ? "rename view" : NameOf(kRenameTable)};
  } else if (statement.kind != kRows) {
    kinds = {NameOf(statement.kind)};
  }
  const auto is_unwanted = [&](const TableName& name) {
    return std::ranges::none_of(
        kinds, [&](std::string_view kind) { return Wants(name, statement, kind); });
  };
  return !kinds.empty() && all(is_unwanted) ? Omission("filtered") : std::nullopt;
}

Status SchemaChanges::Follow(const Statement& statement, bool is_target_untouched) {
  const auto is_system = [](const NamedObject& object) {
    return IsSystemSchema(object.name.schema);
  };
  if (std::ranges::all_of(statement.objects, is_system)) return Status::Ok();
  TRY_ASSIGN(const schema::SchemaChange missing,
             source_.FindMissing(statement, is_target_untouched));
  store_.Apply(missing);
  store_.Apply(source_.Interpret(statement).change);
  return Status::Ok();
}

// Where tables are rearranged, a replacement is the source's statement as it should have been.
Result<SchemaChanges::Omission> SchemaChanges::Apply(const Statement& statement,
                                                     TransactionProgress& progress,
                                                     std::optional<std::string> replacement,
                                                     const Status& refusal) {
  if (!rules_.rearrange() && WasBegunRearranged(statement, progress)) {
    rules_.finishes_rearranging = true;
    Result<Omission> omission = Apply(statement, progress, std::move(replacement), refusal);
    rules_.finishes_rearranging = false;
    if (omission.ok()) TRY(former_merges_.Load());
    return omission;
  }
  const Status objection =
      refusal.ok() && !HasBegun(progress) ? source_.CheckFindsNoLookalike(statement) : refusal;
  if (!objection.ok()) {
    TRY(runner_.Run({statement}, progress, std::move(replacement), objection));
    return std::nullopt;
  }
  TRY_ASSIGN(const bool rearranges, Rearranges(statement, progress));
  const bool is_restated = rearranges && replacement;
  TRY_ASSIGN(
      const Statement given,
      is_restated ? statement.WithUtf8Text(*std::exchange(replacement, std::nullopt)) : statement);
  TRY_ASSIGN(const Statement understood, is_restated ? Understand(given) : given);
  TRY_ASSIGN(Ddl ddl, Prepare(understood, progress));
  ddl.is_accepted = is_restated;
  TRY_ASSIGN(const Omission omission, Run(ddl, rearranges, progress, std::move(replacement)));
  store_.Apply(ddl.change);
  return omission;
}

bool SchemaChanges::HasBegun(const TransactionProgress& progress) const {
  const Unfinished& unfinished = checkpoint_.unfinished();
  return progress.Covers(unfinished) && (unfinished.items > 0 || !unfinished.evidence.empty());
}

// Sources and routes may have come or gone since an earlier attempt began a statement. The two ways
// to run one record their steps differently, so only the way that began it can tell what has run.
bool SchemaChanges::WasBegunRearranged(const Statement& statement,
                                       const TransactionProgress& progress) const {
  return former_merges_.exist() && HasBegun(progress) &&
         checkpoint_.unfinished().id != progress.Id() && !IsAboutPartOfDatabase(statement);
}

// For the same reason, a statement that has taken effect as it is also ends so. A CREATE, DROP or
// TRUNCATE need not: it can be repeated, and must now heed the other shards.
Result<bool> SchemaChanges::Rearranges(const Statement& statement,
                                       const TransactionProgress& progress) {
  using enum StatementKind;
  constexpr std::array kRepeatable = {kCreateDatabase, kDropDatabase, kCreateTable, kDropTable,
                                      kTruncateTable};
  const auto is_routed = [this](const NamedObject& object) {
    return rules_.Destination(object.name) != object.name;
  };
  if (!rules_.rearrange()) return false;
  const Unfinished& begun = checkpoint_.unfinished();
  if (!HasBegun(progress) || begun.id != progress.Id() ||
      std::ranges::count(kRepeatable, statement.kind) > 0 ||
      std::ranges::any_of(statement.objects, is_routed)) {
    return true;
  }
  if (begun.items > 0) return false;
  TRY_ASSIGN(const bool ran,
             target_.dialect().DidRun(target_.control(), statement, begun.evidence));
  return !ran;
}

// What is adopted is stored before the first step, since every later attempt must make the same
// plan.
Result<Ddl> SchemaChanges::Prepare(const Statement& statement,
                                   const TransactionProgress& progress) {
  const bool has_begun = HasBegun(progress);
  if (has_begun && checkpoint_.unfinished().id == store_.inherited_transaction() &&
      target_.dialect().ddl_traits().is_tidb && statement.kind == StatementKind::kAlterTable &&
      !WasOneStepOnTiDb(*statement.syntax) &&
      store_.catalogue().Find(statement.objects.front().name) == nullptr) {
    return Status(
        kDdlHalfDone,
        "an earlier release of binrelay has run some steps of this ALTER TABLE on the target. Make "
        "the rest of the change by hand, and then run binrelay apply skip. The statement is " +
            statement.Excerpt());
  }
  TRY_ASSIGN(const schema::SchemaChange missing, source_.FindMissing(statement, !has_begun));
  TRY(store_.ApplyNow(missing));
  return source_.Interpret(statement);
}

Result<SchemaChanges::Omission> SchemaChanges::Run(const Ddl& ddl, bool rearranges,
                                                   TransactionProgress& progress,
                                                   std::optional<std::string> replacement) {
  Result<Ddl> wanted = WithoutUnwanted(ddl);
  if (wanted.ok()) {
    if (const Status distinct = source_.CheckNamesAreDistinct(wanted->statement); !distinct.ok())
      wanted = distinct;
  }
  const bool is_partial = !replacement && IsAboutPartOfDatabase(ddl.statement);
  if (!rearranges) TRY(former_merges_.Outdate(ddl));
  if ((!rearranges && !is_partial) || !wanted.ok()) {
    TRY(runner_.Run(wanted.ok() ? *wanted : ddl, progress, std::move(replacement),
                    wanted.status()));
    return std::nullopt;
  }
  if (!progress.TakeItem()) return std::nullopt;
  StepRunner steps(runner_, checkpoint_, progress);
  if (rearranges) return Rearrange(*wanted, steps);
  TRY(ApplyToPartOfDatabase(ddl, steps));
  return std::nullopt;
}

Status SchemaChanges::Recreate(const Statement& statement, TransactionProgress& progress) {
  TRY_ASSIGN(const Ddl alter, Prepare(statement, progress));
  TRY_ASSIGN(const Ddl create, CreationOfResult(alter));
  StepRunner steps(runner_, checkpoint_, progress);
  for (const TableName& name :
       std::set{statement.objects.front().name, create.statement.objects.front().name}) {
    TRY_ASSIGN(const Ddl drop, alter.Restated("DROP TABLE IF EXISTS " + QuoteName(name)));
    TRY(rules_.rearrange() ? Rearrange(drop, steps).status() : steps.Drop(alter, "TABLE", name));
  }
  TRY(rules_.rearrange() ? Rearrange(create, steps).status() : steps.RunAnyway(create));
  store_.Apply(alter.change);
  return Status::Ok();
}

Status SchemaChanges::CheckCanRecreate(const Statement& statement) {
  TRY_ASSIGN(Ddl create, CreationOfResult(source_.Interpret(statement)));
  const TableName scratch{std::string(kOwnDatabase),
                          fmt::format("trial_{:016x}", Xxh3(checkpoint_.name()))};
  schema::Table table =
      schema::Renamed(*create.change.tables.front().after, scratch, create.source);
  table.foreign_keys.clear();
  create.change = {{{nullptr, std::make_shared<const schema::Table>(std::move(table))}}};
  TRY_ASSIGN(const DdlPlan plan,
             target_.dialect().PlanFor({create.statement, create.change, create.source, true}));

  TRY_ASSIGN(const auto session, target_.OpenWriter());
  const std::string drop = "DROP TABLE IF EXISTS " + QuoteName(scratch);
  TRY(session->Execute(fmt::format("SET SESSION sql_mode = '{},PIPES_AS_CONCAT'", kLenientMode)));
  TRY(session->Execute(drop));
  for (const DdlStep& step : plan.steps) TRY(session->Execute(step.sql));
  return session->Execute(drop);
}

Status SchemaChanges::Adopt(const TableName& name) {
  TRY_ASSIGN(const Statement alter,
             (Statement{.flavor = server_.version.flavor})
                 .WithUtf8Text(fmt::format("ALTER TABLE {} FORCE", QuoteName(name))));
  TRY_ASSIGN(const schema::SchemaChange missing, source_.FindMissing(alter, true));
  return store_.ApplyNow(missing);
}

Status SchemaChanges::Import(const Statement& statement) {
  const bool is_undoing = statement.kind == StatementKind::kDropTable;
  TRY_ASSIGN(const Omission skip, ReasonToSkip(statement));
  if (skip && !is_undoing) return Status::Ok();
  if (!is_undoing) TRY(source_.CheckNamesAreDistinct(statement));
  // It says what the source has, whatever the model or the target had before.
  Statement definition = statement;
  schema::Syntax unconditional = *statement.syntax;
  unconditional.is_conditional = false;
  definition.syntax = std::make_shared<const schema::Syntax>(std::move(unconditional));
  TRY_ASSIGN(const schema::SchemaChange missing, source_.FindMissing(definition, false));
  TRY(store_.ApplyNow(missing));
  Ddl ddl = source_.Interpret(definition);
  ddl.statement = statement;
  const TransactionProgress progress = ProgressOfImport();
  StepRunner steps(runner_, checkpoint_, progress);
  if (statement.kind == StatementKind::kCreateView) {
    TRY_ASSIGN(const Ddl routed, ddl.Routed(rules_));
    TRY_ASSIGN(const Ddl repeatable, MakeViewStatementRepeatable(routed));
    TRY(steps.RunAnyway(repeatable));
  } else {
    TRY(rules_.rearrange() ? Rearrange(ddl, steps).status() : ImportUnrearranged(ddl, steps));
  }
  return store_.ApplyNow(ddl.change);
}

Status SchemaChanges::ImportUnrearranged(const Ddl& ddl, StepRunner& steps) {
  TRY_ASSIGN(const std::string present,
             DefinitionOf(target_.control(), ddl.statement.objects.front().name));
  const bool is_done = present.empty() == (ddl.statement.kind == StatementKind::kDropTable);
  return is_done ? Status::Ok() : steps.RunAnyway(ddl);
}

Result<std::shared_ptr<const TableMap>> SchemaChanges::Place(
    const std::shared_ptr<const TableMap>& layout) {
  TRY_ASSIGN(const auto described, source_.Describe(layout, rules_.MayShare(layout->name)));
  return rules_.rearrange() ? directory_.Place(described) : described;
}

// RENAME TABLE does not say. Unless the model knows, the target is asked about the old names and
// the new.
Result<bool> SchemaChanges::IsAboutViews(const Statement& statement) {
  using enum StatementKind;
  if (statement.kind != kRenameTable)
    return statement.kind >= kCreateView && statement.kind <= kDropView;
  bool has_view = false;
  for (const NamedObject& object : statement.objects) {
    const schema::TablePointer known = store_.catalogue().Find(object.name);
    ObjectKind kind =
        known && known->kind == schema::Table::Kind::kView ? ObjectKind::kView : ObjectKind::kTable;
    if (!known || !known->is_known) {
      TRY_ASSIGN(kind, KindOf(target_.control(), rules_.Destination(object.name)));
    }
    if (kind == ObjectKind::kTable) return false;
    has_view = has_view || kind == ObjectKind::kView;
  }
  return has_view;
}

bool SchemaChanges::IsAboutPartOfDatabase(const Statement& statement) const {
  if (statement.kind != StatementKind::kCreateDatabase &&
      statement.kind != StatementKind::kDropDatabase)
    return false;
  const TableName& database = statement.objects.front().name;
  return !rules_.IncludesAllOf(database.schema) || former_merges_.IsOfOthers(database);
}

// What is not included, or is another source's, is not ours to drop, and keeps its database alive.
Status SchemaChanges::ApplyToPartOfDatabase(const Ddl& ddl, StepRunner& steps) {
  const TableName& database = ddl.statement.objects.front().name;
  const bool drops = ddl.statement.kind == StatementKind::kDropDatabase;
  TRY_ASSIGN(const auto objects, ObjectsIn(target_.control(), database.schema));
  const Rules rules = target_.dialect().ddl_traits().folds_names ? rules_.ForSource(1) : rules_;
  const auto is_ours = [&](const auto& object) {
    return rules.Includes(object.first) && !former_merges_.IsOfOthers(object.first);
  };
  if (!drops || std::ranges::all_of(objects, is_ours)) {
    TRY_ASSIGN(const std::string present, DefinitionOf(target_.control(), database));
    return present.empty() == drops ? Status::Ok() : steps.RunAnyway(ddl);
  }
  for (const auto& object : objects) {
    if (is_ours(object))
      TRY(steps.Drop(ddl, object.second == ObjectKind::kView ? "VIEW" : "TABLE", object.first));
  }
  return Status::Ok();
}

// A DROP ... IF EXISTS is logged also for what was not there, and must not take its lookalike.
bool SchemaChanges::Wants(const TableName& name, const Statement& statement,
                          std::string_view kind) const {
  if (!rules_.Includes(name) || rules_.Ignores(name, kind)) return false;
  if (!kind.starts_with("drop") || !statement.syntax->is_conditional) return true;
  if (!name.table.empty() && former_merges_.IsOfOthers(name)) return false;
  const schema::Catalogue& catalogue = store_.catalogue();
  const bool is_there = name.table.empty() ? catalogue.CollationOf(name.schema) != nullptr
                                           : catalogue.Find(name) != nullptr;
  return is_there || !source_.FindLookalike(name);
}

Result<Ddl> SchemaChanges::WithoutUnwanted(const Ddl& ddl) const {
  const Statement& statement = ddl.statement;
  const bool drops =
      statement.kind == StatementKind::kDropTable || statement.kind == StatementKind::kDropView;
  std::vector<std::string> kept;
  for (const NamedObject& object : statement.objects) {
    if (drops ? Wants(object.name, statement, NameOf(statement.kind))
              : rules_.Includes(object.name)) {
      kept.push_back(QuoteName(object.name));
    }
  }
  if (kept.size() == statement.objects.size()) return ddl;
  if (!drops) {
    return Status(kPartlyIncluded,
                  "this statement names both tables that are included and tables that are not, so "
                  "it cannot run on the target as it is: " +
                      statement.Excerpt());
  }
  const std::string what = statement.kind == StatementKind::kDropTable ? "TABLE" : "VIEW";
  return ddl.Restated("DROP " + what + " IF EXISTS " + Join(kept, ", "));
}

Result<SchemaChanges::Omission> SchemaChanges::Rearrange(const Ddl& ddl, StepRunner& steps) {
  TRY_ASSIGN(const bool is_about_views, IsAboutViews(ddl.statement));
  if (!is_about_views) {
    TableChanges changes(directory_, steps, store_.catalogue(), server_, log_);
    TRY(lock_.Exclusively([&] { return changes.Apply(ddl); }));
    return changes.spared_rows() ? Omission("for other shards") : std::nullopt;
  }
  if (!rules_.MayShare(ddl.statement.objects.front().name)) {
    TRY_ASSIGN(const Ddl routed, ddl.Routed(rules_));
    TRY(steps.Run(routed, "view"));
    return std::nullopt;
  }
  // One shard's view may not fit the merged tables, and must not hold up their rows.
  const Status outcome = ApplyToSharedViews(ddl, directory_, steps);
  if (outcome.ok()) return std::nullopt;
  if (target_.Classify(outcome) == ErrorClass::kRetryable) return outcome;
  log_.Warning("leaving out a statement about the view " +
               ddl.statement.objects.front().name.ToString() +
               ", because it failed on the target: " + outcome.ToString());
  return "failed view";
}

}  // namespace binrelay
