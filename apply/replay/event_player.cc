#include "apply/replay/event_player.h"

#include <fmt/core.h>

#include "apply/replay/session_sql.h"
#include "apply/stream/reasons.h"
#include "protocol/binlog/control_events.h"
#include "protocol/rows/rows_event.h"

namespace binrelay {
namespace {

constexpr std::uint16_t kUnknownDatabase = 1049, kTableExists = 1050;
constexpr std::uint8_t kMariaDbDdl = 0x20;

// Servers write these themselves, always in this spelling.
bool OpensTransaction(std::string_view sql) {
  return sql == "BEGIN" || sql.starts_with("XA START ");
}
bool ClosesTransaction(std::string_view sql) {
  return sql == "COMMIT" || sql == "ROLLBACK" || sql.starts_with("XA END ") ||
         sql.starts_with("XA COMMIT ") || sql.starts_with("XA ROLLBACK ");
}

Status PassOver(const Event& event) {
  constexpr std::uint16_t kIgnorableFlag = 0x80;
  constexpr auto kBeginLoad = static_cast<EventType>(17),
                 kGroupContext = static_cast<EventType>(36),
                 kViewChange = static_cast<EventType>(37);
  const EventType type = event.type();
  if (type == EventType::kRowsQuery || type == EventType::kAnnotateRows || type == kGroupContext ||
      type == kViewChange || event.has_flag(kIgnorableFlag)) {
    return Status::Ok();
  }
  if (type == EventType::kIncident) {
    return {kSourceIncident, "the source logged an incident: changes are missing from its binlog"};
  }
  if (type == kBeginLoad) {
    return {kLoggedAsStatement,
            "LOAD DATA was logged as a statement, which --target cannot replay. Use --listen"};
  }
  return {kUnknownEvent, fmt::format("the binlog has an event of the unknown type {}, which "
                                     "--target cannot replay. Use --listen",
                                     static_cast<int>(type))};
}

}  // namespace

Status EventPlayer::EnterFile(const SegmentHeader& file) {
  TRY_ASSIGN(const FormatDescription format,
             ParseFormatDescription(Event(file.format_description(), true)));
  source_ = schema::ServerVersion::Parse(format.server_version);
  checksummed_ = file.checksummed;
  TRY(ReleaseGtid());
  return runner_.Add(BinlogStatement(AsResumed(file.format_description())));
}

Status EventPlayer::Play(const Event& event) {
  if (IsGtidEvent(event.type())) return Begin(event);
  if (RowOpOf(event.type())) return OnRows(event);
  switch (event.type()) {
    case EventType::kTableMap:
      rows_.AddTableMap(event, checksummed_);
      return Status::Ok();
    case EventType::kXid:
      return runner_.Add("COMMIT");
    case EventType::kQuery:
    case EventType::kCompressedQuery:
      return OnQuery(event);
    case EventType::kXaPrepare:
      return OnXaPrepare(event);
    case EventType::kIntvar:
    case EventType::kRand:
    case EventType::kUserVar:
      return OnVariable(event);
    default:
      return PassOver(event);
  }
}

Status EventPlayer::PlayEmpty(const Event& gtid_event) {
  TRY_ASSIGN(begin_, ParseGtidEvent(gtid_event));
  TRY(SetGtid(begin_));
  if (source_.is_mariadb()) {
    return runner_.Add(fmt::format("DROP TABLE IF EXISTS mysql.{}", kSkipMarkerTable));
  }
  TRY(runner_.Add("BEGIN"));
  return runner_.Add("COMMIT");
}

Status EventPlayer::Finish() {
  TRY(ReleaseGtid());
  return runner_.Finish();
}

Status EventPlayer::Begin(const Event& gtid_event) {
  TRY_ASSIGN(begin_, ParseGtidEvent(gtid_event));
  ++transactions_;
  rows_ = {};
  TRY(SetGtid(begin_));
  const std::uint8_t flags = begin_.mariadb_flags;
  if (!source_.is_mariadb() || (flags & (mariadb_gtid_flag::kStandalone | kMariaDbDdl)) != 0) {
    return Status::Ok();
  }
  return runner_.Add((flags & mariadb_gtid_flag::kXaPrepare) != 0 ? "XA START " + begin_.mariadb_xid
                                                                  : "START TRANSACTION");
}

Status EventPlayer::SetGtid(const GtidEvent& begin) {
  if (source_.is_mariadb()) {
    const Gtid& gtid = *begin.gtid;
    return runner_.Add(fmt::format("SET {},gtid_domain_id={},server_id={},gtid_seq_no={}",
                                   TimestampAssignment(begin.time), gtid.origin.domain,
                                   gtid.origin.server_id, gtid.number));
  }
  const bool keeps_gtid = begin.gtid && target_.Get("gtid_mode") != "OFF";
  return runner_.Add(fmt::format("SET {},gtid_next='{}'", TimestampAssignment(begin.time),
                                 keeps_gtid ? begin.gtid->ToString() : "AUTOMATIC"));
}

Status EventPlayer::ReleaseGtid() {
  return target_.is_mariadb() ? Status::Ok() : runner_.Add("SET gtid_next='AUTOMATIC'");
}

Status EventPlayer::OnRows(const Event& event) {
  TRY(rows_.AddRows(event, checksummed_));
  return rows_.is_due() ? runner_.Add(rows_.TakeStatement()) : Status::Ok();
}

Status EventPlayer::OnQuery(const Event& event) {
  TRY_ASSIGN(StatementEvent statement, ParseStatementEvent(event, source_.is_mariadb()));
  if (statement.is_tentative) return Status::Ok();
  // No SET may come before these: MySQL allows none inside a CREATE TABLE ... SELECT.
  if (ClosesTransaction(statement.sql)) return runner_.Add(statement.sql);
  TRY(statement.RequireKnown(SessionDoubt::kSwitches));
  TRY_ASSIGN(const StatementSwitches switches, ParseStatementSwitches(event, source_.is_mariadb()));
  std::string settings = SessionAssignments(statement, switches, source_, target_);
  if (OpensTransaction(statement.sql)) {
    if (settings != settings_) TRY(runner_.Add("SET " + settings));
    settings_ = std::move(settings);
    return runner_.Add(statement.sql);
  }
  settings += fmt::format(",@@session.pseudo_thread_id={},{}", switches.thread_id,
                          TimestampAssignment(statement.time));
  statement.sql = WithInvokerNamed(statement, switches);
  const std::uint8_t kind = begin_.mariadb_flags & (mariadb_gtid_flag::kStandalone | kMariaDbDdl);
  if (kind == kMariaDbDdl) return RunCreateOfCreateSelect(statement, settings);
  return RunStatement(statement, settings);
}

Status EventPlayer::RunStatement(const StatementEvent& statement, const std::string& settings) {
  if (!statement.database.empty()) {
    TRY(UseUtf8());
    // It may have been dropped under the source's session, or be about to be created.
    TRY(runner_.Use(statement.database, kUnknownDatabase));
  }
  settings_.clear();
  TRY(runner_.Add("SET " + settings));
  return runner_.RunAlone(statement.sql, statement.error).status();
}

// MariaDB logs CREATE TABLE ... SELECT as one transaction, which for a client is two. The GTID goes
// to the second, with the rows, so that a replay that is cut off in between does not leave them
// out.
Status EventPlayer::RunCreateOfCreateSelect(const StatementEvent& statement,
                                            const std::string& settings) {
  begin_.mariadb_flags = 0;
  if (!statement.sql.starts_with("CREATE TABLE ") &&
      !statement.sql.starts_with("CREATE OR REPLACE TABLE ")) {
    TRY(runner_.Add("START TRANSACTION"));
    return RunStatement(statement, settings);
  }
  // Strict mode allows no two transactions with one number.
  const bool hides = target_.Get("gtid_strict_mode") == "ON";
  TRY(runner_.Add(hides ? "SET sql_log_bin=0" : "SET server_id=@@global.server_id"));
  StatementEvent create = statement;
  if (transactions_ == 1) create.error = kTableExists;
  TRY(RunStatement(create, settings));
  if (hides) TRY(runner_.Add("SET sql_log_bin=1"));
  TRY(SetGtid(begin_));
  return runner_.Add("START TRANSACTION");
}

Status EventPlayer::OnXaPrepare(const Event& event) {
  TRY_ASSIGN(const XaPrepareEvent prepare, ParseXaPrepareEvent(event));
  return runner_.Add(prepare.one_phase ? "XA COMMIT " + prepare.xid + " ONE PHASE"
                                       : "XA PREPARE " + prepare.xid);
}

Status EventPlayer::OnVariable(const Event& event) {
  TRY_ASSIGN(const std::string sql, SetStatementFor(event, target_));
  if (event.type() == EventType::kUserVar) TRY(UseUtf8());
  return runner_.Add(sql);
}

// Events hold names in UTF-8, whatever the client spoke.
Status EventPlayer::UseUtf8() {
  settings_.clear();
  return runner_.Add("SET character_set_client=utf8mb4");
}

}  // namespace binrelay
