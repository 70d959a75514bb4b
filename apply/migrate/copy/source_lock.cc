#include "apply/migrate/copy/source_lock.h"

#include <string>

#include "apply/migrate/import/reasons.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/text.h"

namespace binrelay {
namespace {

enum class LockKind {
  kGlobal,  // Needs RELOAD, and managed services refuse it.
  kRead,    // MySQL lets new writers go past one that waits, so on a busy table it may never come.
  kWrite,   // This comes in its turn, and holds up readers too.
};

// Outside autocommit InnoDB takes a lock of its own too. Only that waits for open transactions on
// MariaDB, and for cascades and prepared XA transactions on MySQL 5.7.
Status TakeSourceLock(ServerSession& session, const std::vector<TableName>& tables, LockKind kind) {
  if (kind == LockKind::kGlobal) {
    TRY(session.Execute("SET SESSION autocommit = 1"));
    return session.Execute("FLUSH TABLES WITH READ LOCK");
  }
  std::vector<std::string> locks;
  locks.reserve(tables.size());
  for (const TableName& table : tables)
    locks.push_back(QuoteName(table) + (kind == LockKind::kRead ? " READ" : " WRITE"));
  TRY(session.Execute(
      "SET SESSION autocommit = 0, innodb_table_locks = 1, innodb_lock_wait_timeout = 1"));
  return session.Execute("LOCK TABLES " + Join(locks, ", "));
}

// Once the global lock was asked for, all who open the tables of a running statement wait for its
// end, even if the lock is given up. So it comes last while the account can see a long one.
Result<std::vector<LockKind>> LockKindsFor(ServerSession& session, LockPurpose purpose) {
  using enum LockKind;
  if (purpose == LockPurpose::kWholeRead) return std::vector{kRead, kWrite};
  TRY_ASSIGN(const ResultSet running,
             session.Query("SELECT 1 FROM information_schema.processlist WHERE command IN "
                           "('Query', 'Execute') AND time > 0 AND info IS NOT NULL AND id <> "
                           "CONNECTION_ID() LIMIT 1"));
  if (!running.rows.empty()) return std::vector{kRead, kWrite, kGlobal};
  if (purpose == LockPurpose::kFirstSnapshot) return std::vector{kGlobal, kRead, kWrite};
  return std::vector{kRead, kGlobal, kWrite};
}

}  // namespace

Status LockSource(ServerSession& session, const std::vector<TableName>& tables,
                  LockPurpose purpose) {
  constexpr std::uint16_t kLockWait = 1205, kDeadlock = 1213, kShuttingDown = 1053;
  TRY(session.Execute("SET SESSION lock_wait_timeout = 1"));
  TRY_ASSIGN(const std::vector<LockKind> kinds, LockKindsFor(session, purpose));
  std::vector<std::string> refusals;
  bool is_busy = false;
  for (const LockKind kind : kinds) {
    Status outcome = TakeSourceLock(session, tables, kind);
    const std::uint16_t number = outcome.server_errno();
    if (outcome.code() != Status::Code::kServer || number == kShuttingDown || IsMissing(outcome))
      return outcome;
    is_busy = is_busy || number == kLockWait || number == kDeadlock;
    if (kind != LockKind::kWrite)
      refusals.push_back((kind == LockKind::kGlobal ? "the global lock: " : "table locks: ") +
                         outcome.ToString());
  }
  if (is_busy) {
    return {kSourceLockBusy,
            "waiting for a brief lock on the source. A statement or transaction there has blocked "
            "the lock for more than a second"};
  }
  return {kSourceLockDenied, "the source refuses " + Join(refusals, "; and ") +
                                 ". Grant LOCK TABLES to binrelay's account on the source"};
}

}  // namespace binrelay
