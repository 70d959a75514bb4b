#pragma once

// The model target's storage: tables, transactions, locks, and what a crash leaves.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "protocol/rows/table_map.h"
#include "protocol/wire/replies.h"
#include "tests/support/random.h"

namespace binrelay::test {

// The statement has changed nothing, and is to run again when another session has let go.
inline constexpr Status::Reason kBlocked = WaitReason("blocked");

inline Status LockWaitTimeout() { return Status::Server(1205, "Lock wait timeout exceeded"); }
inline Status Deadlock() { return Status::Server(1213, "Deadlock found"); }
inline Status NoSuchTable(const TableName& name) {
  return Status::Server(1146, "Table " + name.ToString() + " doesn't exist");
}
inline Status NoSuchColumn(const std::string& name) {
  return Status::Server(1054, "Unknown column " + name);
}

struct ModelColumn {
  std::string name;
  std::string type;
  bool nullable = true;
  Cell initial;
};

struct ModelKey {
  std::string name;
  std::vector<std::string> columns;
};

using RowId = std::uint64_t;
using ModelRows = std::map<RowId, Row>;

// Every value is text, and compares byte for byte.
struct ModelTable {
  std::vector<ModelColumn> columns;
  std::vector<ModelKey> keys;  // All are unique.
  ModelRows rows;

  Result<std::size_t> Find(const std::string& column) const;
  // The row's entry in each key in which it has no NULL.
  std::vector<std::string> EntriesOf(const Row& row) const;
};

struct ModelContents {
  std::set<std::string> databases;
  std::map<TableName, ModelTable> tables;
};

struct ModelSession {
  std::uint64_t id = 0;
  std::map<std::string, std::string> variables;
  std::string database;
  bool autocommits = true;
  bool has_begun = false;
  // Not yet committed. A table's entry, even if empty, is also its metadata lock.
  std::map<TableName, std::map<RowId, std::optional<Row>>> changes;
  const ModelSession* waits_for = nullptr;

  bool is_in_transaction() const { return has_begun || !autocommits; }
};

// Reads see what is committed. Writes lock rows and key entries until their transaction ends. A
// call that takes a lock may fail with kBlocked or Deadlock().
class ModelDatabase {
 public:
  using Condition = std::function<bool(const Row&)>;
  // Called after each commit, and before and after DDL.
  using Observer = std::function<void(bool is_ddl)>;

  ModelDatabase(std::uint64_t seed, Observer observer);

  const ModelContents& committed() const { return committed_; }

  ModelSession& Open(std::map<std::string, std::string> variables);
  void Close(ModelSession& session);
  Status TakeNamedLock(const ModelSession& session, const std::string& name);

  // A table must be opened before its rows are used.
  Result<const ModelTable*> OpenTable(ModelSession& session, const TableName& name);
  ModelRows Read(const ModelSession& session, const TableName& name,
                 const Condition& matches) const;
  Result<ModelRows> ReadForUpdate(ModelSession& session, const TableName& name,
                                  const Condition& matches, std::size_t limit);
  // The other rows that share a key entry with this one, which it locks.
  Result<ModelRows> Duplicates(ModelSession& session, const TableName& name, RowId id,
                               const Row& row);
  RowId NewRowId() { return ++last_row_; }
  // Without a row, it deletes.
  Status Put(ModelSession& session, const TableName& name, RowId id, std::optional<Row> row);

  // Returns `outcome`. A deadlock ends the transaction, and any other error only the statement.
  Status EndStatement(ModelSession& session, Status outcome);
  void Commit(ModelSession& session);

  // For DDL: waits until no transaction uses these tables, and then commits `contents` at once.
  Status Redefine(ModelSession& session, const std::vector<TableName>& names,
                  ModelContents contents);

  void Sync();
  // Goes back to the last sync, and says whether that lost anything. No session may be open.
  bool LoseUnsynced();
  std::size_t crashes() const { return crashes_; }

 private:
  Status WaitFor(ModelSession& session, const ModelSession& holder);
  Status AwaitFree(ModelSession& session, const std::string& lock);
  Status Lock(ModelSession& session, const std::string& lock);
  Status LockEntries(ModelSession& session, const TableName& name, const Row& row);
  void EndTransaction(ModelSession& session);
  void SyncNowAndThen();

  Random random_;
  std::uint64_t sync_one_in_;
  Observer observer_;
  ModelContents committed_;
  ModelContents synced_;
  bool has_unsynced_ = false;
  std::size_t crashes_ = 0;
  std::map<std::uint64_t, ModelSession> sessions_;
  std::map<std::string, const ModelSession*> locks_;
  std::map<std::string, const ModelSession*> named_locks_;
  std::uint64_t last_session_ = 0;
  RowId last_row_ = 0;
};

}  // namespace binrelay::test
