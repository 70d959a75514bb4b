#include "protocol/binlog/statement_event.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "protocol/binlog/statement_switches.h"
#include "protocol/binlog/status_variables.h"
#include "protocol/binlog/transaction_events.h"
#include "protocol/rows/inflate.h"
#include "protocol/sql/lexer.h"

namespace binrelay {
namespace {

struct QueryHead {
  std::uint32_t thread_id = 0;
  std::uint16_t error = 0;
  Bytes variables;
};

Result<QueryHead> ParseQueryHead(const Event& event) {
  ByteReader in(event.body());
  QueryHead head{.thread_id = in.U32()};
  in.Skip(5);  // The duration, and the length of the database's name.
  head.error = in.U16();
  head.variables = in.Take(in.U16());
  if (!in.ok()) return Status::Protocol("malformed session settings in a Query event");
  return head;
}

void ReadOptions(ByteReader& in, bool is_mariadb, StatementEvent& out) {
  constexpr std::uint32_t kExplicitDefaultsBit = 1U << 24, kNoForeignKeyChecksBit = 1U << 26;
  const std::uint32_t options = in.U32();
  out.checks_foreign_keys = (options & kNoForeignKeyChecksBit) == 0;
  if (is_mariadb) out.explicit_defaults_for_timestamp = (options & kExplicitDefaultsBit) != 0;
}

CharsetCollations ReadCharsetCollations(ByteReader& in) {
  CharsetCollations collations;
  for (std::uint8_t left = in.U8(); left > 0; --left) {
    const std::uint16_t charset = in.U16();
    collations[charset] = in.U16();
  }
  return collations;
}

void ReadVariable(const StatusVariables::Variable& variable, bool is_mariadb, StatementEvent& out) {
  using enum StatusCode;
  ByteReader in(variable.value);
  switch (variable.code) {
    case kOptions:
      ReadOptions(in, is_mariadb, out);
      break;
    case kSqlMode:
      out.sql_mode = in.U64();
      break;
    case kAutoIncrement:
      out.auto_increment_increment = in.U16();
      out.auto_increment_offset = in.U16();
      break;
    case kCharsets:
      out.client_charset = in.U16();
      out.connection_collation = in.U16();
      out.server_collation = in.U16();
      break;
    case kTimeZone:
      out.time_zone = in.Take(in.U8());
      break;
    case kTimeNames:
      out.time_names_locale = in.U16();
      break;
    case kMicroseconds:
    case kMariaDbMicroseconds:
      if (is_mariadb || variable.code == kMicroseconds) out.time += Duration(in.Fixed(3));
      break;
    case kExplicitDefaults:
      out.explicit_defaults_for_timestamp = in.U8() != 0;
      break;
    case kUtf8mb4Collation:
      out.utf8mb4_default_collation = in.U16();
      break;
    case kAlterPhase:
      out.is_tentative = (in.U8() & (alter_phase::kStart | alter_phase::kRollback)) != 0;
      break;
    case kCharsetCollations:
      out.charset_collations = ReadCharsetCollations(in);
      break;
    default:
      break;
  }
}

// What is in doubt if this variable was logged and has not been read.
SessionDoubt DoubtWithout(StatusCode code, std::string_view sql, bool is_mariadb) {
  using enum StatusCode;
  const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
  switch (code) {
    case kSqlMode:
      return sql.find_first_of("\"\\") == Bytes::npos ? SessionDoubt::kDefinitions
                                                      : SessionDoubt::kText;
    case kCharsets:
      return std::ranges::all_of(sql, is_ascii) ? SessionDoubt::kDefinitions : SessionDoubt::kText;
    case kOptions:
    case kExplicitDefaults:
    case kUtf8mb4Collation:
    case kAlterPhase:
    case kCharsetCollations:
      return SessionDoubt::kDefinitions;
    case kAutoIncrement:
    case kTimeZone:
    case kTimeNames:
    case kMicroseconds:
      return SessionDoubt::kValues;
    case kMariaDbMicroseconds:
      return is_mariadb ? SessionDoubt::kValues : SessionDoubt::kNone;
    case kDatabaseCollation:
    case kInvoker:
    case kRequirePrimaryKey:
    case kTableEncryption:
      return SessionDoubt::kSwitches;
    default:
      return SessionDoubt::kNone;
  }
}

// Whether the statement does the same in every session, once its text is understood.
bool IgnoresSession(std::string_view sql) {
  constexpr std::array kStarts = {"BEGIN",     "COMMIT",        "ROLLBACK",     "SAVEPOINT",
                                  "XA",        "TRUNCATE",      "RENAME TABLE", "DROP TABLE",
                                  "DROP VIEW", "DROP DATABASE", "DROP SCHEMA",  "DROP TEMPORARY"};
  const Tokens tokens(sql, {});
  return std::ranges::any_of(kStarts, [&](const char* start) { return tokens.Sees(start); });
}

SessionDoubt DoubtAbout(std::string_view sql, const StatusVariables& variables, bool is_mariadb) {
  SessionDoubt doubt = SessionDoubt::kNone;
  for (const StatusCode code : variables.maybe_hidden) {
    doubt = std::max(doubt, DoubtWithout(code, sql, is_mariadb));
  }
  if (doubt == SessionDoubt::kNone || doubt == SessionDoubt::kText) return doubt;
  return IgnoresSession(sql) ? SessionDoubt::kNone : doubt;
}

}  // namespace

Status StatementEvent::RequireKnown(SessionDoubt needed) const {
  if (doubt < needed) return Status::Ok();
  return Status::Invalid(fmt::format(
      "the source logged this statement with status variable {}, which binrelay does not know. "
      "The session settings that follow it, such as the time zone or the character set, cannot be "
      "read. Upgrade binrelay",
      unknown_variable.value_or(0)));
}

Result<StatementEvent> ParseStatementEvent(const Event& event, bool is_mariadb) {
  TRY_ASSIGN(const QueryEvent query, ParseQueryEvent(event));
  StatementEvent statement{.sql = std::string(query.sql),
                           .time = WallTime(std::chrono::seconds(event.timestamp()))};
  // Also under kSuppressUse: an ALTER DATABASE has that flag, and may leave out the name.
  statement.database = query.database;
  if (event.type() == EventType::kCompressedQuery) {
    TRY_ASSIGN(statement.sql, Inflate(query.sql));
  }

  TRY_ASSIGN(const QueryHead head, ParseQueryHead(event));
  statement.error = head.error;
  TRY_ASSIGN(const StatusVariables variables, StatusVariables::Split(head.variables, is_mariadb));
  for (const auto& variable : variables.known) ReadVariable(variable, is_mariadb, statement);
  statement.unknown_variable = variables.unknown_code;
  statement.doubt = DoubtAbout(statement.sql, variables, is_mariadb);
  return statement;
}

Result<StatementSwitches> ParseStatementSwitches(const Event& event, bool is_mariadb) {
  using enum StatusCode;
  TRY_ASSIGN(const QueryHead head, ParseQueryHead(event));
  TRY_ASSIGN(const StatusVariables variables, StatusVariables::Split(head.variables, is_mariadb));
  StatementSwitches switches{.thread_id = head.thread_id};
  for (const auto& [code, bytes] : variables.known) {
    ByteReader value(bytes);
    if (code == kOptions) switches.options = value.U32();
    if (code == kDatabaseCollation) switches.database_collation = value.U16();
    if (code == kRequirePrimaryKey) switches.requires_primary_key = value.U8() != 0;
    if (code == kTableEncryption) switches.encrypts_tables = value.U8() != 0;
    if (code == kInvoker) {
      switches.invoker_user = value.Take(value.U8());
      switches.invoker_host = value.Take(value.U8());
    }
  }
  return switches;
}

// Each flavor's reading stops at the first code of the other's, so only the right one finds all.
Result<StatementSwitches> ParseStatementSwitches(const Event& event) {
  TRY_ASSIGN(const QueryHead head, ParseQueryHead(event));
  const Result<StatusVariables> as_mariadb = StatusVariables::Split(head.variables, true);
  return ParseStatementSwitches(event, as_mariadb.ok() && !as_mariadb->unknown_code);
}

}  // namespace binrelay
