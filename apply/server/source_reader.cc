#include "apply/server/source_reader.h"

#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "apply/server/pinned_session.h"
#include "base/text.h"

namespace binrelay {

Result<SourceReader> SourceReader::Open(Waiter& waiter, const Endpoint& endpoint) {
  // A reader waits while the target takes its rows.
  TRY_ASSIGN(PinnedSession pinned, PinnedSession::Open(waiter, endpoint,
                                                       {{"net_write_timeout", "3600"},
                                                        {"sql_mode", "ALLOW_INVALID_DATES"},
                                                        {"wait_timeout", "86400"}}));
  TRY(pinned.session->Execute("SET SESSION character_set_results = NULL"));
  return SourceReader(std::move(pinned.session));
}

Result<std::vector<SourceObject>> SourceReader::ListObjects() {
  using Kind = SourceObject::Kind;
  TRY_ASSIGN(const ResultSet databases, session_->Query("SHOW DATABASES"));
  TRY_ASSIGN(
      const ResultSet tables,
      session_->Query("SELECT table_schema AS s, table_name AS t, table_type AS k, engine AS "
                      "e, table_rows AS n FROM information_schema.tables ORDER BY 1, 2"));
  std::vector<SourceObject> objects;
  objects.reserve(databases.rows.size() + tables.rows.size());
  for (const Row& row : databases.rows) objects.push_back({Kind::kDatabase, {row[0].value_or("")}});
  for (std::size_t row = 0; row < tables.rows.size(); ++row) {
    objects.push_back({tables.Text(row, "k") == "VIEW" ? Kind::kView : Kind::kTable,
                       {tables.Text(row, "s"), tables.Text(row, "t")},
                       tables.Text(row, "e"),
                       ParseUnsigned(tables.Text(row, "n")).value_or(0)});
  }
  std::erase_if(objects,
                [](const SourceObject& object) { return IsSystemSchema(object.name.schema); });
  return objects;
}

// Outside any of the user's databases, a view is shown with every name qualified.
Result<std::string> SourceReader::DefinitionOf(const SourceObject& object) {
  const std::string show =
      object.kind == SourceObject::Kind::kDatabase ? "SHOW CREATE DATABASE " : "SHOW CREATE TABLE ";
  TRY(session_->Execute("SET SESSION character_set_results = 'utf8mb4'"));
  TRY_ASSIGN(const ResultSet shown, session_->Query(show + QuoteName(object.name)));
  TRY(session_->Execute("SET SESSION character_set_results = NULL"));
  if (shown.rows.empty() || shown.rows[0].size() < 2)
    return Status::Io(show + QuoteName(object.name) + " returned no definition");
  return shown.rows[0][1].value_or("");
}

// Each series takes only its own wording.
Result<Bookmark> SourceReader::ReadEnd() {
  constexpr std::uint16_t kSyntaxError = 1064;
  const bool is_mysql = flavor() == Flavor::kMySql;
  TRY_ASSIGN(const ResultSet gtids,
             session_->Query(is_mysql ? "SELECT @@GLOBAL.gtid_executed AS gtids"
                                      : "SELECT @@GLOBAL.gtid_binlog_state AS gtids"));
  Result<ResultSet> status = session_->Query("SHOW MASTER STATUS");
  if (status.status().server_errno() == kSyntaxError)
    status = session_->Query("SHOW BINARY LOG STATUS");
  TRY(status.status());
  const auto position =
      Position::Parse(status->Text(0, "File") + ":" + status->Text(0, "Position"));
  if (!position) return Status::Diverged("the source writes no binlog");
  Bookmark end{.position = *position, .server = {flavor()}};
  TRY_ASSIGN(end.gtids, GtidSet::Parse(gtids.Text(0, "gtids")));
  return end;
}

// The position covers transactions without GTIDs, and the GTIDs a checkpoint from before a
// failover.
bool HasReached(const Bookmark& applied, const Bookmark& end) {
  return applied.gtids.Contains(end.gtids) && ComparePositions(applied.position, end.position) >= 0;
}

}  // namespace binrelay
