#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/status.h"
#include "protocol/binlog/event.h"

namespace binrelay {

namespace session_option {
inline constexpr std::uint32_t kAutoIsNull = 1U << 14;
inline constexpr std::uint32_t kNoUniqueChecks = 1U << 27;
// MariaDB's.
inline constexpr std::uint32_t kNoCheckConstraintChecks = 1U << 15;
inline constexpr std::uint32_t kIfExists = 1U << 28;
inline constexpr std::uint32_t kInsertHistory = 1U << 30;
}  // namespace session_option

// The settings in a Query event that StatementEvent leaves out: they matter only for running the
// statement again exactly as it ran.
struct StatementSwitches {
  std::uint32_t thread_id = 0;  // Whose temporary tables it sees.
  std::uint32_t options = 0;
  std::optional<std::uint16_t> database_collation;
  std::optional<bool> requires_primary_key;
  std::optional<bool> encrypts_tables;
  std::string invoker_user;  // Who ran it, if that matters to the statement.
  std::string invoker_host;
};

// StatementEvent::doubt says whether any of them may have been left unread.
Result<StatementSwitches> ParseStatementSwitches(const Event& event, bool is_mariadb);
// For a caller that does not know the flavor.
Result<StatementSwitches> ParseStatementSwitches(const Event& event);

}  // namespace binrelay
