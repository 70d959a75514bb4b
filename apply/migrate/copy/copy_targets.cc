// Making tables. Emptying them is in copy_targets_rows.cc.

#include "apply/migrate/copy/copy_targets.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/fingerprint.h"
#include "apply/migrate/import/reasons.h"
#include "apply/migrate/programs/functions.h"
#include "apply/schema/sql_text.h"
#include "apply/schema/syntax.h"
#include "base/checksum.h"
#include "base/crypto.h"
#include "base/text.h"

namespace binrelay {
namespace {

// Empty if the target has no such table.
Result<std::string> DigestOfDefinition(ServerSession& session, const TableName& table) {
  TRY_ASSIGN(const std::string definition, DefinitionOf(session, table));
  return definition.empty() ? "" : fmt::format("{:016x}", Xxh3(definition));
}

// With such an engine as FEDERATED, no lock holds the rows still.
Status CheckEngineCanBeCopied(const Statement& create) {
  const std::string* const engine = create.syntax->Option("ENGINE");
  std::string name = engine == nullptr ? "innodb" : ToLower(*engine);
  std::erase(name, '`');
  if (IsTransactionalEngine(name) || schema::LacksRollback(name)) return Status::Ok();
  return {
      kEngineHasNoSnapshots,
      fmt::format(
          "a table with the engine {} cannot be copied. Exclude the table, or convert it to InnoDB",
          *engine)};
}

}  // namespace

TableName NewStageName() { return {std::string(kOwnDatabase), "stage_" + ToHex(RandomBytes(8))}; }

Result<std::vector<CopyRecord>> CopyTargets::Define(const SourceDefinitions& definitions,
                                                    SourceReader& source) {
  std::set<TableName> names;
  for (const auto& [name, entry] : definitions.entries) names.insert(name);
  TRY_ASSIGN(const std::set<TableName> ghosts, importer_.FindGhosts(names));
  std::vector<CopyRecord> records;
  std::vector<Statement> views;
  for (const auto& [name, entry] : definitions.entries) {
    if (!entry.create.ok()) {
      TRY(importer_.LeaveOutView(name, entry.create.status()));
    } else if (entry.create->kind == StatementKind::kCreateDatabase) {
      TRY(context_.schema.Import(*entry.create));
    } else if (entry.create->kind == StatementKind::kCreateView) {
      views.push_back(*entry.create);
    } else if (!ghosts.contains(name)) {
      records.push_back({.table = name,
                         .destination = rules_.Destination(name),
                         .is_being_defined = true,
                         .estimated_rows = entry.estimated_rows});
    }
  }
  TRY(copies_.Write(records));
  for (CopyRecord& record : records) {
    TRY(CreateTable(*definitions.entries.at(record.table).create, record)
            .In("table " + record.table.ToString()));
  }
  TRY(InstallFunctions(source, context_.target, rules_, ledger_.owner(), context_.log));
  TRY(importer_.CreateViews(std::move(views)));
  return records;
}

Status CopyTargets::CreateTable(const Statement& create, CopyRecord& record) {
  const bool wants_rows = importer_.WantsRowsOf(record.table);
  if (wants_rows) TRY(CheckEngineCanBeCopied(create));
  TRY_ASSIGN(const ObjectKind present, KindOf(session_, record.destination));
  record.may_recreate = present == ObjectKind::kNone;
  if (record.may_recreate) TRY(ledger_.WriteMade(record.destination, ""));
  const Status created = context_.schema.Import(create);
  if (!created.ok() && context_.target.Classify(created) == ErrorClass::kRetryable) return created;
  if (record.may_recreate) {
    // After a failure the user may make the table by hand.
    TRY_ASSIGN(const std::string digest, DigestOfDefinition(session_, record.destination));
    TRY(digest.empty() ? ledger_.ForgetTable(record.destination)
                       : ledger_.WriteMade(record.destination, digest));
  }
  TRY(created);
  record.is_being_defined = false;
  if (!wants_rows) record.phase = CopyRecord::Phase::kDone;
  return wants_rows ? ChooseMethod(record) : Status::Ok();
}

// Rows go straight to their table only if there is no sign that anyone else writes to it.
Status CopyTargets::ChooseMethod(CopyRecord& record) {
  TRY(importer_.Claim(record.table));
  TRY_ASSIGN(const bool has_rows, HasRows(session_, record.destination));
  TRY_ASSIGN(const std::set<std::string> claimants, ledger_.ClaimantsOf(record.destination));
  TRY_ASSIGN(const std::set<std::string> owners, ledger_.ReadOwners());
  TRY_ASSIGN(const std::vector<MadeTable> makers, ledger_.MakersOf(record.destination));
  const bool is_own = makers.size() == 1 && makers.front().owner == ledger_.owner();
  if (rules_.MayShare(record.table) || has_rows || claimants.size() > 1 ||
      (!is_own && owners.size() > 1)) {
    record.stage = NewStageName();
  }
  return Status::Ok();
}

Status CopyTargets::Undefine(const CopyRecord& record) {
  TRY_ASSIGN(const bool may_drop,
             rules_.Destination(record.table) == record.destination ? MayDrop(record) : false);
  if (may_drop) {
    TRY_ASSIGN(const Statement drop,
               ImportedStatement("DROP TABLE " + QuoteName(record.table), "", Flavor::kMySql));
    TRY(context_.schema.Import(drop));
    TRY_ASSIGN(const ObjectKind left, KindOf(session_, record.destination));
    if (left == ObjectKind::kNone) TRY(ledger_.ForgetTable(record.destination));
  }
  return copies_.Remove(record.table);
}

Result<bool> CopyTargets::MayDrop(const CopyRecord& record) {
  TRY_ASSIGN(const std::string digest, DigestOfDefinition(session_, record.destination));
  if (digest.empty()) return true;
  const auto is_stranger = [this](const std::string& owner) { return IsStranger(owner); };
  TRY_ASSIGN(const std::set<std::string> claimants, ledger_.ClaimantsOf(record.destination));
  TRY_ASSIGN(std::vector<MadeTable> makers, ledger_.MakersOf(record.destination));
  std::erase_if(makers, [this](const MadeTable& made) { return IsStranger(made.owner); });
  if (makers.empty() || std::ranges::any_of(claimants, is_stranger)) return false;

  // A shard only leaves a table that has others.
  if (ShardDirectory* const directory = context_.schema.directory()) {
    TRY_ASSIGN(const std::optional<Membership> found, directory->Find(record.table));
    if (found && found->state.HasShardsBut(found->shard)) return true;
  }
  TRY_ASSIGN(const bool has_rows, HasRows(session_, record.destination));
  return !has_rows && std::ranges::any_of(makers, [&digest](const MadeTable& made) {
    return made.digest.empty() || made.digest == digest;
  });
}

Status CopyTargets::RenewStage(const CopyRecord& record) {
  if (!record.is_staged()) return Status::Ok();
  TRY(DropStage(record));
  return session_.Execute(fmt::format("CREATE TABLE {} LIKE {}", QuoteName(record.stage),
                                      QuoteName(record.destination)));
}

Status CopyTargets::DropStage(const CopyRecord& record) {
  if (!record.is_staged()) return Status::Ok();
  return session_.Query("DROP TABLE IF EXISTS " + QuoteName(record.stage), kEndlessPatience)
      .status();
}

}  // namespace binrelay
