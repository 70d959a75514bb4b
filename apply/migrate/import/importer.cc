#include "apply/migrate/import/importer.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/plan/verify.h"
#include "apply/migrate/copy/copy_ledger.h"
#include "apply/migrate/import/reasons.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"

namespace binrelay {

Result<Statement> ImportedStatement(std::string sql, std::string database, Flavor flavor) {
  constexpr std::uint64_t kKeepsZeroIds = 1U << 19, kAllowsInvalidDates = 1U << 25;
  return Statement::Parse({.sql = std::move(sql),
                           .database = std::move(database),
                           .time = WallClockNow(),
                           .sql_mode = kKeepsZeroIds | kAllowsInvalidDates,
                           .checks_foreign_keys = false,
                           .client_charset = kUtf8mb4Collation,
                           .connection_collation = kUtf8mb4Collation,
                           .server_collation = kUtf8mb4Collation},
                          flavor);
}

Bookmark ImportedBookmark(Position position, GtidSet gtids) {
  const Flavor flavor = gtids.Latest().empty() ? Flavor::kMySql : Flavor::kMariaDb;
  return {.position = std::move(position), .gtids = std::move(gtids), .server = {flavor}};
}

Result<std::set<TableName>> Importer::FindGhosts(const std::set<TableName>& tables) const {
  std::set<TableName> ghosts;
  for (const TableName& table : tables) {
    const auto is_shard = [&](const TableName& owner) {
      return tables.contains(owner) && rules_.MayShare(owner);
    };
    if (!rules_.Includes(table) || std::ranges::none_of(TablesOfGhost(table), is_shard)) continue;
    if (IsGhostCopy(table)) {
      return Status(kOnlineChangeRunning, table.ToString() +
                                              " belongs to an online schema change of a shard. Let "
                                              "that change finish, or drop or exclude this table");
    }
    ghosts.insert(table);
  }
  return ghosts;
}

Status Importer::Claim(const TableName& table) {
  const TableName destination = rules_.Destination(table);
  TRY_ASSIGN(const std::set<std::string> claimants, ledger_.ClaimantsOf(destination));
  bool is_ours = !claimants.empty();
  if (ShardDirectory* directory = schema_.directory(); directory != nullptr && !is_ours) {
    TRY_ASSIGN(const std::optional<Membership> found, directory->Find(table));
    is_ours = found && found->state.knows_all_shards && found->state.HasShardsBut(found->shard);
  }
  TRY_ASSIGN(const bool has_rows, HasRows(target_.control(), destination));
  if (has_rows && !is_ours) {
    return Status(
        kTableNotEmpty,
        fmt::format(
            "the target's table {} has rows that binrelay did not load; empty it, or exclude {}",
            destination.ToString(), table.ToString()));
  }
  TRY_ASSIGN(const bool lacks_indexes, ledger_.AdoptDeferred(destination));
  if (!lacks_indexes) TRY(WarnOfMissingIndexes(table, destination));
  return ledger_.Claim(destination);
}

// An import that was given up leaves such tables, and its ledger may have been dropped since.
Status Importer::WarnOfMissingIndexes(const TableName& table, const TableName& destination) {
  const DdlTraits& traits = target_.dialect().ddl_traits();
  const schema::TablePointer model = schema_.catalogue().Find(table);
  const auto is_plain = [](const schema::Index& index) {
    return index.kind == schema::Index::Kind::kPlain && !index.is_functional();
  };
  if (traits.is_tidb || !model || std::ranges::none_of(model->indexes, is_plain))
    return Status::Ok();
  TRY_ASSIGN(const auto there, ReadTable(target_.control(), traits.version, destination));
  if (!there || !there->has_definition()) return Status::Ok();
  for (const schema::Index& index : model->indexes) {
    const auto stands_for_it = [&index](const schema::Index& other) {
      return other.name == index.name || other.parts == index.parts;
    };
    if (!is_plain(index) || std::ranges::any_of(there->indexes, stands_for_it)) continue;
    schema_.log().Warning(fmt::format(
        "the target's table {} lacks the source's index {}, and binrelay does not add it",
        destination.ToString(), index.name));
  }
  return Status::Ok();
}

Status Importer::CheckNotInOtherCopy(const std::set<TableName>& destinations) {
  TRY_ASSIGN(const auto tables, TablesInOtherCopies(target_.control(), ledger_.owner()));
  for (const auto& [table, owner] : tables) {
    if (!destinations.contains(table)) continue;
    return {kTableInOtherCopy,
            fmt::format("the snapshot of '{}' is filling {}, and has to finish first", owner,
                        table.ToString())};
  }
  return Status::Ok();
}

Status Importer::CreateViews(std::vector<Statement> views) {
  std::vector<Status> errors;
  for (std::size_t before = SIZE_MAX; views.size() < before;) {
    before = views.size();
    errors.clear();
    for (Statement& view : std::exchange(views, {})) {
      Status outcome = schema_.Import(view);
      if (outcome.ok()) continue;
      if (target_.Classify(outcome) == ErrorClass::kRetryable) return outcome;
      errors.push_back(std::move(outcome));
      views.push_back(std::move(view));
    }
  }
  for (std::size_t i = 0; i < views.size(); ++i)
    TRY(LeaveOutView(views[i].objects.front().name, errors[i]));
  return Status::Ok();
}

Status Importer::LeaveOutView(const TableName& view, const Status& why) {
  schema_.log().Warning(fmt::format(
      "leaving out the view {} until binrelay cutover --finish tries to create it again: {}",
      view.ToString(), why.ToString()));
  return ledger_.LeaveOutView(view);
}

Status Importer::Explain(const Status& error, const TableName& table) {
  ShardDirectory* const directory = schema_.directory();
  return directory == nullptr ? error : directory->ExplainCollision(error, table, "");
}

}  // namespace binrelay
