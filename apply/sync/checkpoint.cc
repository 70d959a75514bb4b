#include "apply/sync/checkpoint.h"

#include <fmt/core.h>

#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::uint64_t kFirstFormat = 1;
// The same columns, and the applier must also heed binrelay.copies and binrelay.applier.
constexpr std::uint64_t kNewestFormat = 2;
constexpr std::string_view kTable = "`binrelay`.`checkpoint`";

constexpr std::string_view kColumns = R"(
  name VARCHAR(64) NOT NULL,
  lane INT NOT NULL,
  format INT NOT NULL,
  owner BIGINT UNSIGNED NOT NULL,
  round BIGINT UNSIGNED NOT NULL,
  file VARBINARY(512) NOT NULL,
  position BIGINT UNSIGNED NOT NULL,
  gtid_set LONGTEXT NOT NULL,
  had_gtid_set LONGTEXT NOT NULL,
  ahead LONGBLOB NOT NULL,
  server VARCHAR(64) NOT NULL,
  file_digest BIGINT UNSIGNED NOT NULL,
  epoch_token BIGINT UNSIGNED NOT NULL,
  unfinished VARBINARY(640) NOT NULL,
  unfinished_items BIGINT UNSIGNED NOT NULL,
  ddl_evidence VARCHAR(255) NOT NULL,
  PRIMARY KEY (name, lane))";

Status FencedOut() {
  return {kFencedOut,
          "another applier has taken over the checkpoint. Run only one applier for each source "
          "name and target"};
}

std::uint64_t Number(const ResultSet& rows, std::size_t row, std::string_view column) {
  return ParseUnsigned(rows.Text(row, column)).value_or(0);
}

// MySQL is known by its UUID, and MariaDB by its server id.
std::string ServerText(const Origin& server) {
  return server.flavor == Flavor::kMySql ? server.uuid.ToString()
                                         : std::to_string(server.server_id);
}

Origin ParseServer(std::string_view text) {
  if (const auto uuid = Uuid::Parse(text)) return {Flavor::kMySql, *uuid};
  return {Flavor::kMariaDb, {}, static_cast<std::uint32_t>(ParseUnsigned(text).value_or(0))};
}

std::string GtidText(const GtidSet& gtids, Flavor flavor) {
  return Quoted(flavor == Flavor::kMySql ? gtids.ToString() : gtids.ToMariaDbState());
}

Result<Bookmark> ReadBookmark(const ResultSet& rows, std::size_t row) {
  Bookmark mark{.position = {rows.Text(row, "file"), FilePos{Number(rows, row, "position")}},
                .server = ParseServer(rows.Text(row, "server")),
                .file_digest = Number(rows, row, "file_digest"),
                .epoch_token = Number(rows, row, "epoch_token")};
  TRY_ASSIGN(mark.gtids, GtidSet::Parse(rows.Text(row, "gtid_set")));
  TRY_ASSIGN(mark.had, GtidSet::Parse(rows.Text(row, "had_gtid_set")));
  return mark;
}

std::string UnfinishedAssignments(const Unfinished& unfinished) {
  return fmt::format("unfinished = _binary{}, unfinished_items = {}, ddl_evidence = {}",
                     Quoted(unfinished.id), unfinished.items, Quoted(unfinished.evidence));
}

}  // namespace

Result<std::optional<Progress>> Checkpoint::Peek() {
  Result<std::optional<Progress>> progress = Read("");
  if (IsMissing(progress.status())) return std::nullopt;
  return progress;
}

Result<Progress> Checkpoint::TakeOver(std::size_t workers,
                                      const std::function<Result<Progress>()>& first) {
  ServerSession& session = target_.control();
  TRY_ASSIGN(const LockOutcome lock, target_.Lock(name_));
  if (!lock.is_taken) {
    const Status held(
        kCheckpointHeld,
        fmt::format("another session holds the checkpoint '{}' on the target. That is either a "
                    "second applier with the same name, or DDL that is still running",
                    name_));
    return lock.awaited.empty() ? held : held.Then("That session is waiting for " + lock.awaited);
  }
  TRY(CreateOwnTable(session, kTable, kColumns));
  TRY(origin_.Open());

  TRY(target_.Begin(session));
  TRY_ASSIGN(std::optional<Progress> progress, Read(" FOR UPDATE"));
  const std::uint64_t random = target_.waiter().loop().DrawRandom();
  owner_ = progress ? stored_owner_ ^ (random >> kOwnBits | 1) : random;
  if (!progress) {
    TRY_ASSIGN(progress, first());
  }
  TRY(session.Execute(fmt::format("DELETE FROM {} WHERE name = {}", kTable, Quoted(name_))));
  for (std::size_t worker = 0; worker < workers; ++worker) {
    TRY(session.Execute(fmt::format(
        "INSERT INTO {} SET name = {}, lane = {}, format = {}, owner = {}, {}, {}", kTable,
        Quoted(name_), worker, worker == 0 ? format_ : kFirstFormat, owner_, Assignments(*progress),
        UnfinishedAssignments(worker == 0 ? unfinished_ : Unfinished()))));
  }
  TRY(session.Execute("COMMIT"));
  workers_ = workers;
  TRY(origin_.ClearOldMarks());
  return *std::move(progress);
}

Status Checkpoint::CheckStillOwned() {
  TRY_ASSIGN(const ResultSet rows,
             target_.control().Query(fmt::format("SELECT 1 FROM {} WHERE name = {} AND owner = {}",
                                                 kTable, Quoted(name_), owner_)));
  return rows.rows.empty() ? FencedOut() : Status::Ok();
}

Status Checkpoint::FenceOutOwner() {
  ServerSession& session = target_.control();
  TRY(target_.Begin(session));
  TRY(session.Execute(fmt::format(
      "UPDATE {} SET format = {}, owner = owner ^ {} WHERE name = {}", kTable, kNewestFormat,
      target_.waiter().loop().DrawRandom() >> kOwnBits | 1, Quoted(name_))));
  return session.Execute("COMMIT");
}

SqlStatement Checkpoint::Save(std::size_t worker, const Progress& progress) const {
  return Update(worker, Assignments(progress));
}

SqlStatement Checkpoint::SetHasCopies(bool has_copies) const {
  return Update(0, fmt::format("format = {}", has_copies ? kNewestFormat : kFirstFormat));
}

Status Checkpoint::Record(const Unfinished& unfinished) {
  const SqlStatement statement = Save(unfinished);
  TRY_ASSIGN(const ResultSet reply, target_.control().Query(statement.sql));
  return reply.affected_rows == 1 ? Status::Ok() : statement.if_unexpected;
}

SqlStatement Checkpoint::Save(const Unfinished& unfinished) {
  unfinished_ = unfinished;
  return Update(0, UnfinishedAssignments(unfinished));
}

// A batch starts only when the one before has committed on every worker, so the rows of the
// newest batch say all that is applied.
Result<std::optional<Progress>> Checkpoint::Read(std::string_view locking) {
  TRY_ASSIGN(const ResultSet rows,
             target_.control().Query(fmt::format("SELECT * FROM {} WHERE name = {} ORDER BY lane{}",
                                                 kTable, Quoted(name_), locking)));
  if (rows.rows.empty()) return std::nullopt;
  unfinished_ = {rows.Text(0, "unfinished"), Number(rows, 0, "unfinished_items"),
                 rows.Text(0, "ddl_evidence")};
  stored_owner_ = Number(rows, 0, "owner");
  format_ = Number(rows, 0, "format");
  batch_ = 0;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    if (Number(rows, row, "format") > kNewestFormat) {
      return Status(kCheckpointTooNew,
                    "the checkpoint in binrelay.checkpoint on the target was written by a later "
                    "version of binrelay. Run that version");
    }
    batch_ = std::max(batch_, Number(rows, row, "round"));
  }
  Progress progress;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    if (Number(rows, row, "round") != batch_) continue;
    TRY_ASSIGN(progress.mark, ReadBookmark(rows, row));
    TRY(progress.AddAheadText(rows.Text(row, "ahead")));
  }
  return progress;
}

std::string Checkpoint::Assignments(const Progress& progress) const {
  const Bookmark& mark = progress.mark;
  return fmt::format(
      "round = {}, file = _binary{}, position = {}, gtid_set = {}, had_gtid_set = {}, "
      "ahead = _binary{}, server = '{}', file_digest = {}, epoch_token = {}",
      batch_, Quoted(mark.position.file), mark.position.offset.value,
      GtidText(mark.gtids, mark.server.flavor), GtidText(mark.had, mark.server.flavor),
      Quoted(progress.AheadText()), ServerText(mark.server), mark.file_digest, mark.epoch_token);
}

SqlStatement Checkpoint::Update(std::size_t worker, const std::string& assignments) const {
  BINRELAY_ASSERT(worker < workers_);  // Only after TakeOver().
  return {.sql = fmt::format("UPDATE {} SET {} WHERE name = {} AND lane = {} AND owner = {}",
                             kTable, assignments, Quoted(name_), worker, owner_),
          .expected_rows = 1,
          .if_unexpected = FencedOut()};
}

}  // namespace binrelay
