#include "apply/sync/ddl/schema_changes.h"

#include <algorithm>

#include "apply/dialect/fingerprint.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "apply/sync/merge/table_changes.h"
#include "apply/sync/merge/view_changes.h"
#include "apply/sync/route/routed_statement.h"

namespace binrelay {
namespace {

using enum StatementKind;
using Reason = std::optional<std::string_view>;

}  // namespace

SchemaChanges::SchemaChanges(Target& target, Checkpoint& checkpoint, Migration& migration,
                             const std::string& source, DdlRunner::ZoneOfSource zone, Log log)
    : target_(target),
      checkpoint_(checkpoint),
      rules_(migration.rules),
      lock_(migration.schema_lock, target.waiter()),
      directory_(target, migration, source),
      ddl_(target, checkpoint, std::move(zone), log),
      log_(std::move(log)) {}

Status SchemaChanges::Open() {
  TRY(lock_.Take());
  return rules_.rearrange() ? directory_.Open() : Status::Ok();
}

Result<Reason> SchemaChanges::ReasonToSkip(const Statement& statement) {
  if (statement.kind >= kTrigger && statement.kind <= kAdministration)
    return NameOf(statement.kind);
  const auto all = [&statement](auto holds) {
    return !statement.objects.empty() &&
           std::ranges::all_of(statement.objects, holds, &NamedObject::name);
  };
  if (all([](const TableName& name) { return IsSystemSchema(name.schema); }))
    return "system schema";
  if (all([this](const TableName& name) { return !rules_.Includes(name); })) return "excluded";
  if (rules_.filters.empty()) return std::nullopt;

  TRY_ASSIGN(const bool is_about_views, IsAboutViews(statement));
  const std::string_view kind = statement.kind == kRenameTable && is_about_views ? "rename view"
                                : statement.kind == kRows                        ? "update"
                                                          : NameOf(statement.kind);
  if (all([&](const TableName& name) { return !Wants(name, kind); })) return "filtered";
  return std::nullopt;
}

// Where tables are rearranged, a replacement is the source's statement as it should have been.
Result<Reason> SchemaChanges::Apply(const Statement& statement, TransactionProgress& progress,
                                    std::optional<std::string> replacement, const Status& refusal) {
  Result<Statement> wanted = refusal.ok() ? WithoutUnwanted(statement) : refusal;
  if (rules_.rearrange() && replacement && refusal.ok()) {
    wanted = RestateInUtf8(statement, *std::exchange(replacement, std::nullopt));
  }
  const bool is_partial = !replacement && IsAboutPartOfDatabase(statement);
  if ((!rules_.rearrange() && !is_partial) || !wanted.ok()) {
    TRY(ddl_.Run(wanted.ok() ? *wanted : statement, progress, std::move(replacement),
                 wanted.status()));
    return std::nullopt;
  }
  if (!progress.TakeItem()) return std::nullopt;
  StepRunner steps(ddl_, checkpoint_, progress);
  if (rules_.rearrange()) return Rearrange(*wanted, steps);
  TRY(ApplyToPartOfDatabase(statement, steps));
  return std::nullopt;
}

Status SchemaChanges::Import(const Statement& statement) {
  TRY_ASSIGN(const Reason skip, ReasonToSkip(statement));
  if (skip && statement.kind != kDropTable) return Status::Ok();  // That one is our own undoing.
  const TransactionProgress progress({.start = {"import " + ToHex(RandomBytes(8))}}, {});
  StepRunner steps(ddl_, checkpoint_, progress);
  if (statement.kind == kCreateView) {
    TRY_ASSIGN(const Statement routed, RouteStatement(statement, rules_));
    TRY_ASSIGN(const Statement repeatable, MakeViewStatementRepeatable(routed));
    return steps.RunAnyway(repeatable);
  }
  if (rules_.rearrange()) return Rearrange(statement, steps).status();
  TRY_ASSIGN(const std::string present,
             DefinitionOf(target_.control(), statement.objects.front().name));
  const bool is_done = present.empty() == (statement.kind == kDropTable);
  return is_done ? Status::Ok() : steps.RunAnyway(statement);
}

// RENAME TABLE does not say, so the target is asked about the old names and the new.
Result<bool> SchemaChanges::IsAboutViews(const Statement& statement) {
  if (statement.kind != kRenameTable)
    return statement.kind >= kCreateView && statement.kind <= kDropView;
  bool has_view = false;
  for (const NamedObject& object : statement.objects) {
    TRY_ASSIGN(const ObjectKind kind, KindOf(target_.control(), rules_.Destination(object.name)));
    if (kind == ObjectKind::kTable) return false;
    has_view = has_view || kind == ObjectKind::kView;
  }
  return has_view;
}

bool SchemaChanges::IsAboutPartOfDatabase(const Statement& statement) const {
  return (statement.kind == kCreateDatabase || statement.kind == kDropDatabase) &&
         !rules_.IncludesAllOf(statement.objects.front().name.schema);
}

// What is not included is not ours to drop, and keeps its database alive.
Status SchemaChanges::ApplyToPartOfDatabase(const Statement& statement, StepRunner& steps) {
  const TableName& database = statement.objects.front().name;
  TRY_ASSIGN(const auto objects, ObjectsIn(target_.control(), database.schema));
  const auto is_ours = [this](const auto& object) { return rules_.Includes(object.first); };
  if (statement.kind == kCreateDatabase || std::ranges::all_of(objects, is_ours)) {
    TRY_ASSIGN(const std::string present, DefinitionOf(target_.control(), database));
    return present.empty() == (statement.kind == kDropDatabase) ? Status::Ok()
                                                                : steps.RunAnyway(statement);
  }
  for (const auto& [name, kind] : objects) {
    if (!rules_.Includes(name)) continue;
    const std::string what = kind == ObjectKind::kView ? "DROP VIEW " : "DROP TABLE ";
    TRY_ASSIGN(Statement drop, RestateInUtf8(statement, what + QuoteName(name)));
    drop.event.checks_foreign_keys = false;
    TRY(steps.RunAnyway(drop));
  }
  return Status::Ok();
}

bool SchemaChanges::Wants(const TableName& name, std::string_view kind) const {
  return rules_.Includes(name) && !rules_.Ignores(name, kind);
}

Result<Statement> SchemaChanges::WithoutUnwanted(const Statement& statement) const {
  const bool drops = statement.kind == kDropTable || statement.kind == kDropView;
  std::vector<std::string> kept;
  for (const NamedObject& object : statement.objects) {
    if (drops ? Wants(object.name, NameOf(statement.kind)) : rules_.Includes(object.name)) {
      kept.push_back(QuoteName(object.name));
    }
  }
  if (kept.size() == statement.objects.size()) return statement;
  if (!drops) {
    return Status::Diverged("it is about tables that are included and others that are not: " +
                            statement.Excerpt());
  }
  const std::string what = statement.kind == kDropTable ? "TABLE" : "VIEW";
  return RestateInUtf8(statement, "DROP " + what + " IF EXISTS " + Join(kept, ", "));
}

Result<Reason> SchemaChanges::Rearrange(const Statement& statement, StepRunner& steps) {
  TRY_ASSIGN(const bool is_about_views, IsAboutViews(statement));
  if (!is_about_views) {
    TableChanges changes(directory_, steps, log_);
    TRY(lock_.Alone([&] { return changes.Apply(statement); }));
    return changes.spared_rows() ? Reason("for other shards") : std::nullopt;
  }
  if (!rules_.MayShare(statement.objects.front().name)) {
    TRY_ASSIGN(const Statement routed, RouteStatement(statement, rules_));
    TRY(steps.Run(routed, "view"));
    return std::nullopt;
  }
  // One shard's view may not fit the merged tables, and must not hold up their rows.
  const Status outcome = ApplyToSharedViews(statement, directory_, steps);
  if (outcome.ok()) return std::nullopt;
  if (target_.Classify(outcome) == ErrorClass::kRetryable) return outcome;
  log_.Warning("leaving out a statement about a view: " + outcome.ToString());
  return "failed view";
}

}  // namespace binrelay
