#pragma once

// A Query event in full: the statement, and the session that it ran in.

#include <map>
#include <optional>
#include <string>

#include "base/status.h"
#include "base/time.h"
#include "protocol/binlog/event.h"

namespace binrelay {

namespace sql_mode {
inline constexpr std::uint64_t kRealAsFloat = 1U << 0;
inline constexpr std::uint64_t kPipesAsConcat = 1U << 1;
inline constexpr std::uint64_t kAnsiQuotes = 1U << 2;
inline constexpr std::uint64_t kOracle = 1U << 9;
inline constexpr std::uint64_t kNoAutoValueOnZero = 1U << 19;
inline constexpr std::uint64_t kNoBackslashEscapes = 1U << 20;
inline constexpr std::uint64_t kStrict = 3U << 21;  // Either of the two strict modes.
inline constexpr std::uint64_t kNoZeroDates = 3U << 23;
inline constexpr std::uint64_t kNoEngineSubstitution = 1U << 30;
inline constexpr std::uint64_t kTimeTruncateFractional = 1ULL << 32;  // MySQL's.
inline constexpr std::uint64_t kEmptyStringIsNull = 1ULL << 32;       // MariaDB's.
inline constexpr std::uint64_t kTimeRoundFractional = 1ULL << 34;     // MariaDB's.
}  // namespace sql_mode

// Collation ids, by the id that stands for their character set.
using CharsetCollations = std::map<std::uint16_t, std::uint16_t>;

// What cannot be told about a statement, because a status variable that binrelay does not know may
// hide others. Each includes those before it. The numbers are stored.
enum class SessionDoubt {
  kNone,
  kSwitches,     // Those of StatementSwitches.
  kValues,       // What it computes: the time zone, the clock, the locale, auto-increment steps.
  kDefinitions,  // What it defines: collations, sql_mode, whether an ALTER has ended.
  kText,         // What it says: its character set, or how it quotes.
};

struct StatementEvent {
  std::string sql;       // In the client's character set.
  std::string database;  // Empty if the statement needs none.
  WallTime time;
  std::uint16_t error = 0;  // With which it ended on the source, half done.
  // MariaDB can log an ALTER when it starts and again when it ends. Only the commit counts.
  bool is_tentative = false;

  std::uint64_t sql_mode = 0;
  bool checks_foreign_keys = true;
  std::uint16_t auto_increment_increment = 1;
  std::uint16_t auto_increment_offset = 1;
  // Collation ids. The first stands for its character set.
  std::uint16_t client_charset = 0;
  std::uint16_t connection_collation = 0;
  std::uint16_t server_collation = 0;
  std::optional<std::uint16_t> utf8mb4_default_collation;
  std::optional<bool> explicit_defaults_for_timestamp;
  std::uint16_t time_names_locale = 0;
  std::string time_zone;        // Empty if the statement did not use it.
  unsigned server_version = 0;  // 80402 for 8.4.2, if the reader of the file has filled it in.
  // character_set_collations, which MariaDB 11.2 and later log if the statement used it.
  std::optional<CharsetCollations> charset_collations;

  // The status variable at which the reading stopped. If there is `doubt` too, a setting above may
  // have its default only because it could not be read.
  std::optional<std::uint8_t> unknown_variable;
  SessionDoubt doubt = SessionDoubt::kNone;

  // Fails if the doubt reaches what the caller needs to know.
  Status RequireKnown(SessionDoubt needed) const;
};

// Takes MariaDB's compressed form too.
Result<StatementEvent> ParseStatementEvent(const Event& event, bool is_mariadb);

}  // namespace binrelay
