#include "apply/migrate/check/definition_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/plan/verify.h"
#include "apply/migrate/import/importer.h"
#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "apply/schema/syntax.h"
#include "apply/sync/merge/shard_edits.h"
#include "base/text.h"

namespace binrelay {
namespace {

// A server shows a stored function's name in quotes, and no built-in one's.
std::set<TableName> StoredFunctionsOf(const Statement& view) {
  std::set<TableName> functions;
  const std::vector<Token>& body = view.syntax->view.body;
  for (std::size_t at = 1; at + 1 < body.size(); ++at) {
    if (body[at].kind != Token::Kind::kQuotedName || body[at + 1].text != "(" ||
        body[at].end != body[at + 1].begin)
      continue;
    const bool is_qualified = at >= 2 && body[at - 1].text == ".";
    functions.insert(
        {is_qualified ? body[at - 2].text : view.objects.front().name.schema, body[at].text});
  }
  return functions;
}

}  // namespace

DefinitionCheck::DefinitionCheck(ExaminedSource& source, Target& target, const Rules& rules,
                                 bool will_copy, MigrationFindings& found)
    : source_(source),
      target_(target),
      rules_(rules),
      server_(schema::ServerRules::Of(
          [&source](std::string_view name) { return std::string(source.facts.Get(name)); })),
      will_copy_(will_copy),
      found_(found) {}

Status DefinitionCheck::Check(const SourceObject& object, const std::string& definition) {
  CheckName(object);
  TRY_ASSIGN(const Statement create,
             ImportedStatement(definition, object.name.schema, source_.reader.flavor()));
  const Ddl ddl{create, schema::Interpret(create, catalogue_, server_), server_.version};
  catalogue_.Apply(ddl.change);
  if (std::ranges::any_of(create.syntax->opaque, [](const std::string& clause) {
        return Contains(clause, "WITH SYSTEM VERSIONING");
      })) {
    Refuse(object, "the table is system-versioned");
    return Status::Ok();
  }
  TRY_ASSIGN(const Ddl routed, ddl.Routed(rules_));
  TRY(CheckPlan(object, routed));
  TRY(CheckReferences(object, create));
  if (object.kind == SourceObject::Kind::kView) return CheckView(object, create);
  if (routed.change.tables.empty()) return Status::Ok();
  const schema::Table& table = *routed.change.tables.back().after;
  if (rules_.MayShare(object.name)) CheckShard(object, table);
  return CheckPlace(object, table);
}

void DefinitionCheck::Refuse(const SourceObject& object, const std::string& why, bool is_fault) {
  const std::string name = object.name.ToString();
  const std::string pattern = object.kind == SourceObject::Kind::kDatabase ? name + ".*" : name;
  const bool is_left_out = will_copy_ && object.kind == SourceObject::Kind::kView;
  found_.source.push_back((is_fault && !is_left_out ? Fault : Advice)(
      fmt::format("{} cannot take {}: {}{}", target_.dialect().Name(), name, why,
                  is_left_out ? ". The snapshot will skip this view" : ""),
      {fmt::format("-- Fix the cause, or skip this object with --exclude '{}'.", pattern)}));
}

void DefinitionCheck::CheckName(const SourceObject& object) {
  if (!target_.dialect().ddl_traits().folds_names) return;
  const TableName destination = rules_.Destination(object.name);
  const TableName& first =
      by_folded_name_.try_emplace(schema::FoldCase(destination), destination).first->second;
  if (first != destination)
    Refuse(object,
           "the target ignores the case of names, so this name collides with " + first.ToString());
}

Status DefinitionCheck::CheckPlan(const SourceObject& object, const Ddl& routed) {
  const Result<DdlPlan> plan = target_.dialect().PlanFor(
      {routed.statement, routed.change, routed.source, routed.is_rearranged});
  if (!plan.ok()) {
    Refuse(object, plan.status().ToString());
    return Status::Ok();
  }
  for (const DdlStep& step : plan->steps) TRY(CheckSyntax(object, step));
  if (plan->notes.empty()) return Status::Ok();
  found_.target.push_back(
      Advice(fmt::format("{} is translated: {}", object.name.ToString(), Join(plan->notes, "; ")),
             {"-- No action needed."}));
  return Status::Ok();
}

// Preparing a statement has the target parse it, and runs nothing.
Status DefinitionCheck::CheckSyntax(const SourceObject& object, const DdlStep& step) {
  constexpr std::uint16_t kSyntaxError = 1064, kUnknownCharset = 1115, kUnknownCollation = 1273,
                          kUnknownType = 4161;
  const Status prepared =
      target_.control().Execute("PREPARE binrelay_check FROM " + Quoted(step.sql));
  if (prepared.code() != Status::Code::kServer) return prepared;
  const std::uint16_t number = prepared.server_errno();
  if (number == kSyntaxError || number == kUnknownCharset || number == kUnknownCollation ||
      number == kUnknownType) {
    Refuse(object, prepared.ToString());
  }
  return Status::Ok();
}

// A view cannot be made without its tables, and a child's rows cannot be written without their
// parent.
Status DefinitionCheck::CheckReferences(const SourceObject& object, const Statement& create) {
  std::set<TableName> names;
  for (const schema::Reference& reference : create.syntax->references)
    names.insert(reference.table.name);
  for (const TableName& name : names) {
    if (IsSystemSchema(name.schema) || rules_.Includes(name)) continue;
    const Result<ObjectKind> kind = KindOf(target_.control(), rules_.Destination(name));
    if (kind.status().code() != Status::Code::kServer) TRY(kind.status());
    if (kind.ok() && *kind != ObjectKind::kNone) continue;
    Refuse(object, "it refers to " + name.ToString() + ", which is not included",
           will_copy_ || object.kind == SourceObject::Kind::kTable);
  }
  return Status::Ok();
}

Status DefinitionCheck::CheckView(const SourceObject& view, const Statement& create) {
  constexpr std::uint16_t kInvalidView = 1356;
  const Status read =
      source_.reader.session().Execute("SELECT 1 FROM " + QuoteName(view.name) + " LIMIT 0");
  if (read.code() != Status::Code::kServer) TRY(read);
  if (read.server_errno() == kInvalidView) {
    Refuse(view,
           "the view cannot be read on the source either. A table or column that it uses may have "
           "been dropped",
           will_copy_);
  }
  for (const TableName& function : StoredFunctionsOf(create)) {
    if (!target_.dialect().ddl_traits().is_tidb && rules_.Includes({function.schema})) continue;
    TRY_ASSIGN(const ResultSet found, target_.control().Query(fmt::format(
                                          "SELECT 1 FROM information_schema.routines WHERE "
                                          "routine_schema = {} AND routine_name = {}",
                                          Quoted(function.schema), Quoted(function.table))));
    if (found.rows.empty())
      Refuse(view,
             "the view calls the stored function " + function.ToString() +
                 ", which must be created on the target first",
             will_copy_);
  }
  return Status::Ok();
}

// What the target's parser cannot tell: whether the table fits in among the others.
Status DefinitionCheck::CheckPlace(const SourceObject& object, const schema::Table& routed) {
  if (!routed.has_definition() || rules_.IsGhostOfShard(object.name)) return Status::Ok();
  const DdlTraits& traits = target_.dialect().ddl_traits();
  const auto present = ReadTable(target_.control(), traits.version, routed.name);
  if (present.status().code() != Status::Code::kServer) TRY(present.status());
  if (present.ok() && *present) {
    for (const schema::Column& column : routed.columns) {
      if (will_copy_ && (*present)->has_definition() && !column.is_generated() &&
          !schema::FindNamed((*present)->columns, column.name)) {
        Refuse(object,
               "the target's table " + routed.name.ToString() + " lacks the column " + column.name);
      }
    }
    return Status::Ok();
  }
  for (const schema::ForeignKey& key : routed.foreign_keys) {
    const TableName name{routed.name.schema, schema::FoldCase(key.name)};
    const TableName& first = by_foreign_key_.try_emplace(name, routed.name).first->second;
    if (first != routed.name && !traits.is_tidb)
      Refuse(object, first.ToString() + " already has a foreign key named " + key.name);
  }
  const auto space = routed.options.find("TABLESPACE");
  if (space != routed.options.end() && !Contains(space->second, "innodb_") &&
      traits.version.flavor == server_.version.flavor && !traits.is_tidb) {
    Refuse(object, "the tablespace " + space->second + " must be created on the target first",
           false);
  }
  return Status::Ok();
}

// In a running merge, shards may well differ.
void DefinitionCheck::CheckShard(const SourceObject& object, const schema::Table& routed) {
  if (!will_copy_ || !routed.has_definition() || rules_.IsGhostOfShard(object.name)) return;
  MergedTable& merged = merged_[routed.name];
  if (!merged.frame.is_known) merged.StartFrom(routed);
  const Status added = AddShard(merged, {"", object.name}, routed);
  if (!added.ok())
    Refuse(object, fmt::format("as a shard of {}, {}", routed.name.ToString(), added.ToString()));
}

}  // namespace binrelay
