// How a complete table goes live.

#include <algorithm>

#include "apply/migrate/copy/binlog_window.h"
#include "apply/migrate/copy/table_copier.h"
#include "apply/migrate/import/reasons.h"
#include "base/text.h"

namespace binrelay {
namespace {

bool IsSamePoint(const Bookmark& a, const Bookmark& b) {
  return a.epoch_token == b.epoch_token && a.position == b.position;
}

}  // namespace

// The checkpoint must be saved at the stream's place, with nothing applied beyond it.
Status TableCopier::Admit(const ChangeStream& stream) {
  const auto is_here = [&stream](const CopyRecord& record) {
    return record.phase == Phase::kFilling && IsSamePoint(record.position, stream.bookmark());
  };
  std::set<TableName> admitted, staged_destinations;
  for (const auto& [name, record] : tables_) {
    if (is_here(record) && record.is_complete()) admitted.insert(name);
  }
  if (!admitted.empty()) TRY(LeaveOutSpoiled(admitted, stream.bookmark()));
  admitted = WithLiveAncestors(std::move(admitted));

  std::vector<CopyRecord> changed;
  for (auto [name, record] : tables_) {
    if (admitted.contains(name)) {
      record.phase = record.is_staged() ? Phase::kStaged : Phase::kDone;
      if (record.is_staged()) staged_destinations.insert(record.destination);
    } else {
      const bool follows = is_here(record) ? !record.is_staged() && AreParentsLive(name, admitted)
                                           : record.follows_cascades && AreParentsLive(name, {});
      if (std::exchange(record.follows_cascades, follows) == follows) continue;
    }
    changed.push_back(std::move(record));
  }
  if (changed.empty()) return Status::Ok();
  TRY(importer_.CheckNotInOtherCopy(staged_destinations));
  TRY(copies_.Write(changed));
  TRY(Reload());
  return MoveStages();
}

// The stream will come to that DDL, and begin the table anew.
Status TableCopier::LeaveOutSpoiled(std::set<TableName>& tables, const Bookmark& position) {
  const Feed& feed = context_.feed;
  TRY_ASSIGN(SourceReader source, OpenSource());
  TRY_ASSIGN(const Bookmark end, source.ReadEnd());
  const auto leave_out = [&tables](const Statement& statement) {
    if (!SpoilsSnapshot(statement)) return;
    for (const NamedObject& object : statement.objects) {
      std::erase_if(tables, [&name = object.name](const TableName& table) {
        return name.table.empty() ? table.schema == name.schema : table == name;
      });
    }
  };
  context_.schema.lock().Unlock();
  TRY_ASSIGN(const StreamStart to, AwaitStored(feed, waiter(), end.position));
  TRY_ASSIGN(const StreamStart from, FindStart(*feed.reader, *feed.view.Get(), position));
  TRY(ReadDdlInWindow(feed, waiter(), from, to.place,
                      context_.schema.server().lower_case_table_names, leave_out));
  return context_.schema.lock().LockShared();
}

std::set<TableName> TableCopier::WithLiveAncestors(std::set<TableName> tables) const {
  std::set<TableName> staying;
  for (const auto& [name, record] : tables_) {
    if (!tables.contains(name)) staying.insert(name);
  }
  for (const TableName& name : graph_->CascadeDescendants(staying)) tables.erase(name);
  return tables;
}

bool TableCopier::AreParentsLive(const TableName& table,
                                 const std::set<TableName>& admitted) const {
  return std::ranges::all_of(graph_->ToParentsOf(table), [&](const auto* link) {
    return !link->cascades() || !tables_.contains(link->parent) || admitted.contains(link->parent);
  });
}

// Parents go first. If one collides, its children wait for it with their rows still staged.
Status TableCopier::MoveStages() {
  std::set<TableName> names;
  for (const auto& [name, record] : tables_) {
    if (record.phase == Phase::kStaged || record.phase == Phase::kMoving) names.insert(name);
  }
  if (names.empty()) return Status::Ok();
  for (const TableName& name : graph_->ParentsFirst(names)) {
    if (waiter().loop().Now() >= next_report_) Report(CopyStatus::Phase::kMoving);
    CopyRecord& record = tables_.at(name);
    const auto is_unfinished = [this](const TableName& ancestor) {
      return tables_.contains(ancestor) && tables_.at(ancestor).phase < Phase::kStaged;
    };
    if (record.phase == Phase::kStaged &&
        std::ranges::any_of(graph_->CascadeAncestors(name), is_unfinished)) {
      record.phase = Phase::kFilling;
      TRY(copies_.Write({record}));
      continue;
    }
    TRY(MoveStage(record).In("table " + name.ToString()));
    done_.insert(tables_.extract(name));
  }
  return Status::Ok();
}

Status TableCopier::MoveStage(CopyRecord& record) {
  ServerSession& session = context_.target.control();
  if (record.phase == Phase::kStaged) {
    TRY_ASSIGN(const NewColumnNames names, GiveWayAndFindNames(record));
    const Status checked = ExplainCollision(CheckKeysAreFree(session, record, names), record.table);
    // The cure is on a source, so the rows have to be read again.
    if (checked.Is(kCopyCollides)) TRY(targets_.Empty(record));
    TRY(checked);
    record.phase = Phase::kMoving;
    TRY(copies_.Write({record}));
  }
  const StagedMove move{context_.target, context_.options.target.endpoint,
                        context_.checkpoint.origin(),
                        [this] { return context_.schema.lock().is_wanted(); }};
  TRY_ASSIGN(const ObjectKind stage, KindOf(session, record.stage));
  for (bool is_done = stage == ObjectKind::kNone; !is_done;) {
    TRY_ASSIGN(const NewColumnNames names, GiveWayAndFindNames(record));
    const Result<bool> moved = MoveRows(move, record, names);
    const Status outcome = ExplainCollision(moved.status(), record.table);
    if (outcome.Is(kCopyCollides))
      return outcome.Then("The rows that have not been moved yet are in the staging table " +
                          record.stage.ToString());
    TRY_ASSIGN(is_done, moved);
  }
  TRY(targets_.DropStage(record));
  record.phase = Phase::kDone;
  return copies_.Write({record});
}

// Other sources may have changed the destination since the staging table was made like it.
Result<NewColumnNames> TableCopier::GiveWayAndFindNames(const CopyRecord& record) {
  TRY(context_.schema.lock().LockShared());
  NewColumnNames names;
  ShardDirectory* const directory = context_.schema.directory();
  if (directory == nullptr) return names;
  TRY_ASSIGN(std::optional<Membership> found, directory->Find(record.table));
  if (!found) return names;
  for (const Shard::Column held : found->own().columns) {
    const MergedColumn& column = found->state.columns[held.id];
    names[ToLower(found->state.DefinitionOf(held).name)] =
        column.phase == MergedColumn::Phase::kDropped ? "" : column.newest().name;
  }
  return names;
}

Status TableCopier::ExplainCollision(const Status& error, const TableName& table) {
  if (error.server_errno() != kDuplicateKey) return error;
  return {kCopyCollides, importer_.Explain(error, table).ToString()};
}

}  // namespace binrelay
