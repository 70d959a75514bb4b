#include "tests/sim/applier/database.h"

#include <algorithm>

namespace binrelay::test {
namespace {

std::string RowLock(RowId id) { return std::to_string(id); }

}  // namespace

Result<std::size_t> ModelTable::Find(const std::string& column) const {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].name == column) return i;
  }
  return NoSuchColumn(column);
}

std::vector<std::string> ModelTable::EntriesOf(const Row& row) const {
  std::vector<std::string> entries;
  for (const ModelKey& key : keys) {
    std::string entry = key.name;
    bool has_null = false;
    for (const std::string& column : key.columns) {
      const Cell& value = row[*Find(column)];
      has_null = has_null || !value;
      entry.append("/").append(value.value_or(""));
    }
    if (!has_null) entries.push_back(std::move(entry));
  }
  return entries;
}

ModelDatabase::ModelDatabase(std::uint64_t seed, Observer observer)
    : random_(seed), sync_one_in_(random_.Between(1, 12)), observer_(std::move(observer)) {}

ModelSession& ModelDatabase::Open(std::map<std::string, std::string> variables) {
  const std::uint64_t id = ++last_session_;
  return sessions_[id] = {id, std::move(variables)};
}

void ModelDatabase::Close(ModelSession& session) {
  EndTransaction(session);
  std::erase_if(named_locks_, [&](const auto& lock) { return lock.second == &session; });
  sessions_.erase(sessions_.find(session.id));
}

Status ModelDatabase::TakeNamedLock(const ModelSession& session, const std::string& name) {
  const bool is_ours = named_locks_.emplace(name, &session).first->second == &session;
  return is_ours ? Status::Ok() : Status(kBlocked, "wait for a named lock");
}

Result<const ModelTable*> ModelDatabase::OpenTable(ModelSession& session, const TableName& name) {
  const auto found = committed_.tables.find(name);
  if (found == committed_.tables.end()) return NoSuchTable(name);
  session.changes.try_emplace(name);
  return &found->second;
}

ModelRows ModelDatabase::Read(const ModelSession& session, const TableName& name,
                              const Condition& matches) const {
  const auto& own = session.changes.at(name);
  ModelRows found;
  for (const auto& [id, row] : committed_.tables.at(name).rows) {
    if (!own.contains(id) && matches(row)) found[id] = row;
  }
  for (const auto& [id, row] : own) {
    if (row && matches(*row)) found[id] = *row;
  }
  return found;
}

// Without a key, a search passes every row, and waits for any that another session has changed.
Result<ModelRows> ModelDatabase::ReadForUpdate(ModelSession& session, const TableName& name,
                                               const Condition& matches, std::size_t limit) {
  const bool scans = committed_.tables.at(name).keys.empty();
  for (const auto& [other_id, other] : sessions_) {
    if (!other.changes.contains(name)) continue;
    for (const auto& [id, row] : other.changes.at(name)) {
      if (scans || (row && matches(*row))) TRY(AwaitFree(session, RowLock(id)));
    }
  }
  ModelRows found = Read(session, name, matches);
  while (found.size() > limit) found.erase(found.rbegin()->first);
  for (const auto& [id, row] : found) {
    TRY(Lock(session, RowLock(id)));
    TRY(LockEntries(session, name, row));
  }
  return found;
}

Result<ModelRows> ModelDatabase::Duplicates(ModelSession& session, const TableName& name, RowId id,
                                            const Row& row) {
  const ModelTable& table = committed_.tables.at(name);
  const std::vector<std::string> entries = table.EntriesOf(row);
  if (entries.empty()) return ModelRows();
  TRY(LockEntries(session, name, row));
  const auto collides = [&](const Row& other) {
    return std::ranges::find_first_of(entries, table.EntriesOf(other)) != entries.end();
  };
  TRY_ASSIGN(ModelRows found, ReadForUpdate(session, name, collides, SIZE_MAX));
  found.erase(id);
  return found;
}

Status ModelDatabase::Put(ModelSession& session, const TableName& name, RowId id,
                          std::optional<Row> row) {
  if (row) {
    const std::vector<ModelColumn>& columns = committed_.tables.at(name).columns;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!columns[i].nullable && !(*row)[i])
        return Status::Server(1048, "Column " + columns[i].name + " cannot be null");
    }
    TRY_ASSIGN(const ModelRows duplicates, Duplicates(session, name, id, *row));
    if (!duplicates.empty()) return Status::Server(1062, "Duplicate entry");
  }
  TRY(Lock(session, RowLock(id)));
  session.changes[name][id] = std::move(row);
  return Status::Ok();
}

Status ModelDatabase::EndStatement(ModelSession& session, Status outcome) {
  if (outcome.Is(kBlocked)) return outcome;
  session.waits_for = nullptr;
  if (outcome.server_errno() == Deadlock().server_errno()) EndTransaction(session);
  if (!session.is_in_transaction()) Commit(session);
  return outcome;
}

void ModelDatabase::Commit(ModelSession& session) {
  bool has_written = false;
  for (auto& [name, changes] : session.changes) {
    for (auto& [id, row] : changes) {
      ModelRows& rows = committed_.tables.at(name).rows;
      rows.erase(id);
      if (row) rows[id] = *std::move(row);
      has_written = true;
    }
  }
  EndTransaction(session);
  if (!has_written) return;
  SyncNowAndThen();
  observer_(false);
}

Status ModelDatabase::Redefine(ModelSession& session, const std::vector<TableName>& names,
                               ModelContents contents) {
  for (const auto& [id, other] : sessions_) {
    for (const TableName& name : names) {
      if (other.changes.contains(name)) return WaitFor(session, other);
    }
  }
  observer_(true);
  committed_ = std::move(contents);
  SyncNowAndThen();
  observer_(true);
  return Status::Ok();
}

void ModelDatabase::Sync() {
  synced_ = committed_;
  has_unsynced_ = false;
}

bool ModelDatabase::LoseUnsynced() {
  BINRELAY_ASSERT(sessions_.empty());
  committed_ = synced_;
  ++crashes_;
  return std::exchange(has_unsynced_, false);
}

Status ModelDatabase::WaitFor(ModelSession& session, const ModelSession& holder) {
  for (const ModelSession* next = &holder; next != nullptr; next = next->waits_for) {
    if (next == &session) return Deadlock();
  }
  session.waits_for = &holder;
  return {kBlocked, "wait for a transaction"};
}

Status ModelDatabase::AwaitFree(ModelSession& session, const std::string& lock) {
  const auto held = locks_.find(lock);
  if (held == locks_.end() || held->second == &session) return Status::Ok();
  return WaitFor(session, *held->second);
}

Status ModelDatabase::Lock(ModelSession& session, const std::string& lock) {
  TRY(AwaitFree(session, lock));
  locks_[lock] = &session;
  return Status::Ok();
}

Status ModelDatabase::LockEntries(ModelSession& session, const TableName& name, const Row& row) {
  for (const std::string& entry : committed_.tables.at(name).EntriesOf(row))
    TRY(Lock(session, name.ToString() + "/" + entry));
  return Status::Ok();
}

void ModelDatabase::EndTransaction(ModelSession& session) {
  session.changes.clear();
  session.has_begun = false;
  std::erase_if(locks_, [&](const auto& lock) { return lock.second == &session; });
  for (auto& [id, other] : sessions_) {
    if (other.waits_for == &session) other.waits_for = nullptr;
  }
}

void ModelDatabase::SyncNowAndThen() {
  has_unsynced_ = true;
  if (random_.OneIn(sync_one_in_)) Sync();
}

}  // namespace binrelay::test
