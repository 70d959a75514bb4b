#include "apply/migrate/copy/source_lock.h"

#include <algorithm>
#include <string>

#include "apply/migrate/import/reasons.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/text.h"

namespace binrelay {
namespace {

// Outside autocommit InnoDB takes a lock of its own too. Only that waits for open transactions on
// MariaDB, and for cascades and prepared XA transactions on MySQL 5.7.
Status TakeSourceLock(ServerSession& session, const std::vector<TableName>& tables,
                      SourceLock kind) {
  if (kind == SourceLock::kGlobal) return session.Execute("FLUSH TABLES WITH READ LOCK");
  std::vector<std::string> locks;
  locks.reserve(tables.size());
  for (const TableName& table : tables) locks.push_back(QuoteName(table) + " READ");
  TRY(session.Execute(
      "SET SESSION autocommit = 0, innodb_table_locks = 1, innodb_lock_wait_timeout = 1"));
  return session.Execute("LOCK TABLES " + Join(locks, ", "));
}

}  // namespace

Result<SourceLock> LockSource(ServerSession& session, const std::vector<TableName>& tables,
                              const std::vector<SourceLock>& kinds) {
  constexpr std::uint16_t kLockWait = 1205, kDeadlock = 1213, kShuttingDown = 1053;
  TRY(session.Execute("SET SESSION lock_wait_timeout = 1"));
  std::vector<std::string> refusals;
  for (const SourceLock kind : kinds) {
    const Status outcome = TakeSourceLock(session, tables, kind);
    if (outcome.ok()) return kind;
    const std::uint16_t number = outcome.server_errno();
    if (number == kLockWait || number == kDeadlock) {
      return Status(kSourceLockBusy,
                    "waiting for a moment's lock on the source, where a long statement or "
                    "transaction is in the way");
    }
    if (outcome.code() != Status::Code::kServer || number == kShuttingDown || IsMissing(outcome))
      return outcome;
    refusals.push_back((kind == SourceLock::kGlobal ? "the global lock: " : "table locks: ") +
                       outcome.ToString());
  }
  return Status(kSourceLockDenied, "the source refuses " + Join(refusals, "; and ") +
                                       ". Grant LOCK TABLES to its account");
}

}  // namespace binrelay
