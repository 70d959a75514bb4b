#pragma once

// The status variables of a Query event: the settings of the session that the statement ran in.
// Each is a code and a value. Only the code tells how long the value is, so an unknown code hides
// all that follows it.

#include <cstdint>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "base/status.h"

namespace binrelay {

enum class StatusCode : std::uint8_t {
  kOptions = 0,
  kSqlMode = 1,
  kTerminatedCatalog = 2,
  kAutoIncrement = 3,
  kCharsets = 4,
  kTimeZone = 5,
  kCatalog = 6,
  kTimeNames = 7,
  kDatabaseCollation = 8,
  kUpdatedTables = 9,
  kOriginalLength = 10,
  kInvoker = 11,
  // MySQL's.
  kUpdatedDatabases = 12,
  kMicroseconds = 13,
  kExplicitDefaults = 16,
  kDdlXid = 17,
  kUtf8mb4Collation = 18,
  kRequirePrimaryKey = 19,
  kTableEncryption = 20,
  kCascadeTriggers = 21,      // Percona XtraDB Cluster has another switch with this code.
  kSkipReadOnlyChecks = 128,  // Only in Percona XtraDB Cluster.
  // MariaDB's.
  kMariaDbMicroseconds = 128,
  kMariaDbXid = 129,
  kAlterPhase = 130,
  kCharsetCollations = 131,
};

namespace alter_phase {
inline constexpr std::uint8_t kStart = 2;
inline constexpr std::uint8_t kCommit = 4;
inline constexpr std::uint8_t kRollback = 8;
}  // namespace alter_phase

struct StatusVariables {
  struct Variable {
    StatusCode code;
    Bytes value;  // Whole, and borrowed from the block.
  };

  std::vector<Variable> known;
  std::optional<std::uint8_t> unknown_code;  // At which the reading stopped.
  // The known variables that may follow the unknown one. Any other is certainly absent.
  std::vector<StatusCode> maybe_hidden;

  static Result<StatusVariables> Split(Bytes block, bool is_mariadb);
};

}  // namespace binrelay
