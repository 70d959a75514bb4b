#include "protocol/binlog/statement_event.h"

#include "protocol/binlog/statement_switches.h"
#include "protocol/binlog/transaction_events.h"
#include "protocol/rows/inflate.h"

namespace binrelay {
namespace {

enum Variable : std::uint8_t {
  kOptions = 0,
  kSqlMode = 1,
  kAutoIncrement = 3,
  kCharsets = 4,
  kTimeZone = 5,
  kCatalog = 6,
  kTimeNames = 7,
  kDatabaseCollation = 8,
  kUpdatedTables = 9,
  kInvoker = 11,
  kUpdatedDatabases = 12,
  kMicroseconds = 13,
  kExplicitDefaults = 16,
  kDdlXid = 17,
  kUtf8mb4Collation = 18,
  kRequirePrimaryKey = 19,
  kTableEncryption = 20,
  kMariaDbMicroseconds = 128,
  kMariaDbXid = 129,
  kMariaDbAlterPhase = 130,
};

void ReadOptions(ByteReader& in, bool is_mariadb, StatementEvent& out) {
  constexpr std::uint32_t kExplicitDefaultsBit = 1U << 24, kNoForeignKeyChecksBit = 1U << 26;
  const std::uint32_t options = in.U32();
  out.checks_foreign_keys = (options & kNoForeignKeyChecksBit) == 0;
  if (is_mariadb) out.explicit_defaults_for_timestamp = (options & kExplicitDefaultsBit) != 0;
}

void ReadAlterPhase(ByteReader& in, StatementEvent& out) {
  constexpr std::uint8_t kStart = 2, kCommit = 4, kRollback = 8;
  const std::uint8_t phase = in.U8();
  out.is_tentative = (phase & (kStart | kRollback)) != 0;
  if ((phase & (kCommit | kRollback)) != 0) in.Skip(8);
}

// Returns whether it knew the variable.
bool SkipVariable(std::uint8_t variable, ByteReader& in) {
  constexpr std::uint8_t kTooManyToList = 254;
  if (variable == kRequirePrimaryKey || variable == kTableEncryption) {
    in.Skip(1);
  } else if (variable == kDatabaseCollation) {
    in.Skip(2);
  } else if (variable == kUpdatedTables || variable == kDdlXid || variable == kMariaDbXid) {
    in.Skip(8);
  } else if (variable == kCatalog || variable == kInvoker) {
    for (int texts = variable == kInvoker ? 2 : 1; texts > 0; --texts) in.Skip(in.U8());
  } else if (variable == kUpdatedDatabases) {
    for (std::uint8_t left = in.U8(); left != kTooManyToList && left > 0; --left) in.CString();
  } else {
    return false;
  }
  return true;
}

bool ReadVariable(ByteReader& in, bool is_mariadb, StatementEvent& out) {
  switch (const std::uint8_t variable = in.U8()) {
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
      out.time += Duration(in.Fixed(3));
      break;
    case kExplicitDefaults:
      out.explicit_defaults_for_timestamp = in.U8() != 0;
      break;
    case kUtf8mb4Collation:
      out.utf8mb4_default_collation = in.U16();
      break;
    case kMariaDbAlterPhase:
      ReadAlterPhase(in, out);
      break;
    default:
      return SkipVariable(variable, in);
  }
  return true;
}

}  // namespace

Result<StatementEvent> ParseStatementEvent(const Event& event, bool is_mariadb) {
  TRY_ASSIGN(const QueryEvent query, ParseQueryEvent(event));
  StatementEvent statement{.sql = std::string(query.sql),
                           .time = WallTime(std::chrono::seconds(event.timestamp()))};
  // Also under kSuppressUse: an ALTER DATABASE has that flag, and may leave out the name.
  statement.database = query.database;
  if (event.type() == EventType::kCompressedQuery) {
    TRY_ASSIGN(statement.sql, Inflate(query.sql));
  }

  ByteReader in(event.body());
  in.Skip(9);  // Thread id, duration and the length of the database's name.
  statement.error = in.U16();
  // Servers write new variables last, so that an older reader can stop at the first it lacks.
  ByteReader variables(in.Take(in.U16()));
  while (!variables.empty() && ReadVariable(variables, is_mariadb, statement)) {
  }
  if (!variables.ok()) return Status::Protocol("malformed session settings in a Query event");
  return statement;
}

Result<StatementSwitches> ParseStatementSwitches(const Event& event) {
  ByteReader in(event.body());
  StatementSwitches switches{.thread_id = in.U32()};
  in.Skip(7);  // Duration, the length of the database's name, and the error.
  ByteReader variables(in.Take(in.U16()));
  for (StatementEvent rest; !variables.empty();) {
    ByteReader value = variables;
    const std::uint8_t variable = value.U8();
    if (variable == kOptions) switches.options = value.U32();
    if (variable == kDatabaseCollation) switches.database_collation = value.U16();
    if (variable == kRequirePrimaryKey) switches.requires_primary_key = value.U8() != 0;
    if (variable == kTableEncryption) switches.encrypts_tables = value.U8() != 0;
    if (variable == kInvoker) {
      switches.invoker_user = value.Take(value.U8());
      switches.invoker_host = value.Take(value.U8());
    }
    if (!ReadVariable(variables, false, rest)) break;
  }
  if (in.ok() && variables.ok()) return switches;
  return Status::Protocol("malformed session settings in a Query event");
}

}  // namespace binrelay
