#pragma once

// Stored programs: routines, triggers and events.

#include <string>
#include <utility>
#include <vector>

#include "apply/migrate/programs/account_name.h"
#include "apply/schema/server_version.h"
#include "protocol/sql/lexer.h"

namespace binrelay {

struct Program {
  // In the order in which they are installed. An event starts to run, so it comes last.
  enum class Kind { kFunction, kProcedure, kPackage, kPackageBody, kTrigger, kEvent };
  enum class State { kEnabled, kDisabled, kDisabledOnReplica };
  using Key = std::pair<Kind, TableName>;

  Kind kind = Kind::kFunction;
  TableName name;
  AccountName definer;
  std::string table;  // A trigger's.
  // For a trigger such as "BEFORE INSERT", and for an event from ON SCHEDULE to PRESERVE.
  std::string timing;
  std::uint64_t order = 0;        // Among the triggers of its table and timing.
  State state = State::kEnabled;  // An event's.

  // The session in which it was made.
  std::string sql_mode;
  std::string time_zone;
  std::string charset;
  std::string collation;
  std::string database_collation;
  // All that follows the above in its CREATE statement, in `charset`.
  std::string body;

  // The same for two names that a server takes for one.
  Key key() const;
  // Such as "FUNCTION".
  std::string_view keyword() const;
  // Such as "the function shop.total".
  std::string Describe() const;
  bool is_routine() const { return kind < Kind::kTrigger; }
  bool FiresWith(const Program& other) const;
  bool HasMode(std::string_view mode) const;
  // Of what it does: neither its definer nor its state count.
  std::string Digest() const;
  // `text` as `server` reads it in this program's session.
  std::vector<Token> Lex(std::string_view text, schema::ServerVersion server) const;
};

std::optional<Program::Kind> ProgramKindNamed(std::string_view keyword);

// All that the account can see outside the system's schemas, in the order of installation. They
// lack their sessions and bodies, and an event its timing.
Result<std::vector<Program>> ListPrograms(ServerSession& session);
// Adds those. The body stays empty if the account may not read it.
Status ReadProgram(ServerSession& session, schema::ServerVersion server, Program& program);

// Such as "ENABLE", in that server's words.
std::string_view EventStateSql(Program::State state, schema::ServerVersion server);

}  // namespace binrelay
