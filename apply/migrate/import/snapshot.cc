#include "apply/migrate/import/snapshot.h"

#include <fmt/core.h>

#include "apply/migrate/import/reasons.h"
#include "apply/migrate/import/snapshot_check.h"
#include "apply/migrate/import/snapshot_undo.h"
#include "apply/migrate/import/staged_rows.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/text.h"

namespace binrelay {
namespace {

Status CheckHasSnapshots(const SourceObject& table) {
  if (IsTransactionalEngine(table.engine)) return Status::Ok();
  return Status(
      kEngineHasNoSnapshots,
      fmt::format("its engine {} has no snapshots; exclude it, or make it InnoDB", table.engine));
}

// A source whose definitions have changed since the snapshot began needs a new one.
Status AsSourceError(const Status& error) {
  constexpr std::uint16_t kUnknownColumn = 1054, kLockWait = 1205, kTableChanged = 1412;
  const std::uint16_t number = error.server_errno();
  const bool may_pass = IsMissing(error) || number == kUnknownColumn || number == kLockWait ||
                        number == kTableChanged;
  return may_pass ? Status::Io(error.ToString()) : error;
}

}  // namespace

Snapshot::Snapshot(Context context)
    : context_(std::move(context)),
      rules_(context_.schema.rules()),
      source_(context_.migration.sources.at(context_.options.name)),
      ledger_(context_.target.control(), context_.options.name),
      importer_(context_.target, context_.schema, rules_, ledger_) {}

Status Snapshot::Run(ImportRecord::Phase phase) {
  using Phase = ImportRecord::Phase;
  context_.reporter.Copying(context_.target.dialect().Name(), 0);
  if (phase == Phase::kCopying) {
    TRY(UndoSnapshot(context_, ledger_));
    TRY(Copy());
    TRY(ledger_.Write(ImportRecord{Phase::kCopied}));
  }
  if (phase != Phase::kMoving) {
    const Status can_move = CheckCanMove();
    // The cure is on a source, so the rows have to be read again.
    if (can_move.Is(kCopyCollides)) TRY(ledger_.Write(ImportRecord{Phase::kCopying}));
    TRY(can_move);
    TRY(ledger_.Write(ImportRecord{Phase::kMoving}));
  }
  TRY(MoveStagedRows());
  return ledger_.Write(ImportRecord{Phase::kDone});
}

Status Snapshot::Copy() {
  WorkerGroup workers(context_.options.target.workers);
  std::vector<SourceReader> readers;
  TRY_ASSIGN(const Bookmark moment, Freeze(workers, readers));
  context_.log.Info("copying the source as of " + moment.position.ToString());
  TRY_ASSIGN(SourceReader observer, SourceReader::Open(context_.target.waiter(), source_));
  TRY_ASSIGN(const std::vector<Statement> definitions, ReadDefinitions(observer));
  TRY_ASSIGN(const Bookmark defined, observer.ReadEnd());
  TRY_ASSIGN(defaults_,
             SourceDefaults::Read(observer.session(), context_.options.source_time_zone));
  TRY(context_.target.Imitate(defaults_));

  std::vector<Statement> views;
  for (const Statement& create : definitions) {
    if (create.kind == StatementKind::kCreateView) views.push_back(create);
    if (create.kind == StatementKind::kCreateDatabase) TRY(context_.schema.Import(create));
    if (create.kind != StatementKind::kCreateTable) continue;
    TRY(PrepareTable(create, observer).In("table " + create.objects.front().name.ToString()));
  }
  // No table that another source can change is written to until the rows are moved.
  context_.schema.lock().Unlock();
  TRY(CopyParts(workers, readers));
  TRY_ASSIGN(const Bookmark end, observer.ReadEnd());
  TRY(CheckDefinitionsHeld(context_.feed, context_.target.waiter(), rules_,
                           {moment, defined.position, end.position}));
  TRY(context_.schema.lock().LockShared());
  TRY(importer_.CreateViews(std::move(views)));

  // Until the ledger says so too, this checkpoint counts for nothing.
  context_.checkpoint.NextBatch();
  return context_.target.control().Execute(context_.checkpoint.Save(0, {moment}).sql);
}

// Commits wait only while each reader begins its transaction. Asking for the lock makes them wait
// too, so that is given up soon, and tried again later.
Result<Bookmark> Snapshot::Freeze(WorkerGroup& workers, std::vector<SourceReader>& readers) {
  for (std::size_t worker = 0; worker < workers.size(); ++worker) {
    TRY_ASSIGN(SourceReader reader, SourceReader::Open(workers.waiter(worker), source_));
    TRY(reader.session().Execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
    readers.push_back(std::move(reader));
  }
  TRY_ASSIGN(SourceReader locker, SourceReader::Open(context_.target.waiter(), source_));
  TRY(locker.session().Execute("SET SESSION lock_wait_timeout = 1"));
  TRY(AsSourceError(locker.session().Execute("FLUSH TABLES WITH READ LOCK"))
          .In("locking the source"));
  for (SourceReader& reader : readers) {
    TRY(reader.session().Execute("START TRANSACTION WITH CONSISTENT SNAPSHOT"));
  }
  TRY_ASSIGN(Bookmark moment, locker.ReadEnd());
  TRY(locker.session().Execute("UNLOCK TABLES"));
  return moment;
}

Result<std::vector<Statement>> Snapshot::ReadDefinitions(SourceReader& reader) {
  TRY_ASSIGN(const std::vector<SourceObject> objects, reader.ListObjects());
  std::set<TableName> names;
  for (const SourceObject& object : objects) names.insert(object.name);
  TRY_ASSIGN(const std::set<TableName> ghosts, importer_.FindGhosts(names));
  std::vector<Statement> definitions;
  for (const SourceObject& object : objects) {
    if (!rules_.Includes(object.name) || ghosts.contains(object.name)) continue;
    if (object.kind == SourceObject::Kind::kTable && importer_.WantsRowsOf(object.name)) {
      TRY(CheckHasSnapshots(object).In("table " + object.name.ToString()));
    }
    Result<std::string> sql = reader.DefinitionOf(object);
    TRY(AsSourceError(sql.status()));
    TRY_ASSIGN(Statement create,
               ImportedStatement(*std::move(sql), object.name.schema, reader.flavor()));
    definitions.push_back(std::move(create));
    estimates_[object.name] = object.rows;
  }
  return definitions;
}

Status Snapshot::PrepareTable(const Statement& create, SourceReader& reader) {
  ServerSession& session = context_.target.control();
  const TableName& name = create.objects.front().name;
  CopyRecord record{name, rules_.Destination(name)};
  TRY(ledger_.Write(record));
  TRY(CreateTable(create));
  if (!importer_.WantsRowsOf(name)) return Status::Ok();
  TRY(importer_.Claim(name));

  const Result<TargetTable> source = TargetTable::Describe(reader.session(), name);
  TRY(AsSourceError(source.status()));
  TableCopy& copy = tables_.emplace_back(TableCopy{*source, {}, record.destination});
  TRY_ASSIGN(copy.target, TargetTable::Read(session, record.destination));
  record.columns = copy.ColumnList();
  TRY_ASSIGN(const bool is_staged, NeedsStage(record));
  record.method = is_staged ? CopyRecord::Method::kStaged : CopyRecord::Method::kDirect;
  if (is_staged) {
    record.stage = ImportLedger::StageFor(ledger_.owner(), record.destination, record.columns);
    copy.into = record.stage;
  }
  TRY(ledger_.Write(record));
  if (is_staged) {
    TRY(session.Execute(fmt::format("CREATE TABLE IF NOT EXISTS {} LIKE {}", QuoteName(copy.into),
                                    QuoteName(record.destination))));
  } else {
    copy.count_rows = [this, name](std::int64_t rows) { return ledger_.CountRows(name, rows); };
  }
  TRY_ASSIGN(const auto conditions, DivideTable(reader, copy.source, estimates_[name]));
  for (const std::string& condition : conditions) parts_.push_back({&copy, condition});
  return Status::Ok();
}

Status Snapshot::CreateTable(const Statement& create) {
  ServerSession& session = context_.target.control();
  const TableName destination = rules_.Destination(create.objects.front().name);
  TRY_ASSIGN(const ObjectKind present, KindOf(session, destination));
  if (present != ObjectKind::kNone) return context_.schema.Import(create);

  TRY(ledger_.WriteMade(destination, ""));
  Status created = context_.schema.Import(create);
  if (!created.ok() && context_.target.Classify(created) == ErrorClass::kRetryable) return created;
  // After a failure the user may make the table by hand.
  TRY_ASSIGN(const std::string digest, DigestOfDefinition(session, destination));
  TRY(digest.empty() ? ledger_.ForgetTable(destination) : ledger_.WriteMade(destination, digest));
  return created;
}

// Rows go straight to their table only if there is no sign that anyone else writes to it.
Result<bool> Snapshot::NeedsStage(const CopyRecord& record) {
  if (rules_.MayShare(record.table)) return true;
  TRY_ASSIGN(const bool has_rows, HasRows(context_.target.control(), record.destination));
  TRY_ASSIGN(const std::set<std::string> claimants, ledger_.ClaimantsOf(record.destination));
  if (has_rows || claimants.size() > 1) return true;
  TRY_ASSIGN(const std::vector<MadeTable> makers, ledger_.MakersOf(record.destination));
  if (makers.size() == 1 && makers.front().owner == ledger_.owner()) return false;
  TRY_ASSIGN(const std::set<std::string> owners, ledger_.ReadOwners());
  return owners.size() > 1;
}

Status Snapshot::CopyParts(WorkerGroup& workers, std::vector<SourceReader>& readers) {
  std::atomic<std::size_t> next = 0;
  std::atomic<std::uint64_t> rows = 0;
  std::atomic<const TableCopy*> culprit = nullptr;
  const auto work = [&](std::size_t worker) {
    const ApplierOptions& options = context_.options;
    TRY_ASSIGN(const auto target,
               Target::Open(workers.waiter(worker), options.target.endpoint, options.name));
    TRY(target->Imitate(defaults_));
    TRY_ASSIGN(BulkWriter writer, BulkWriter::Open(*target, context_.checkpoint.origin()));
    for (std::size_t i = next++; i < parts_.size(); i = next++) {
      const auto& [table, condition] = parts_[i];
      const Status copied = CopyRows(readers[worker], *table, condition, writer, rows);
      if (copied.server_errno() == kDuplicateKey) culprit = table;
      TRY(AsSourceError(copied).In("table " + table->source.name.ToString()));
    }
    return readers[worker].session().Execute("COMMIT");
  };
  const auto tick = [&] { context_.reporter.Copying(context_.target.dialect().Name(), rows); };
  const Status outcome = workers.Run(context_.target.waiter(), work, tick);
  return culprit == nullptr ? outcome : ExplainCollision(outcome, culprit.load()->source.name);
}

// One record for each staging table that is there.
Result<std::vector<CopyRecord>> Snapshot::ReadStaged() {
  TRY_ASSIGN(auto stages, ObjectsIn(context_.target.control(), std::string(kOwnDatabase)));
  TRY_ASSIGN(std::vector<CopyRecord> copies, ledger_.ReadCopies(rules_));
  std::vector<CopyRecord> staged;
  for (CopyRecord& copy : copies) {
    if (stages.erase(copy.stage) > 0) staged.push_back(std::move(copy));
  }
  return staged;
}

Status Snapshot::CheckCanMove() {
  TRY_ASSIGN(const std::vector<CopyRecord> staged, ReadStaged());
  std::set<TableName> destinations;
  for (const CopyRecord& copy : staged) destinations.insert(copy.destination);
  TRY(importer_.CheckNotInOtherCopy(destinations));
  for (const CopyRecord& copy : staged) {
    TRY_ASSIGN(const NewColumnNames names, GiveWayAndFindNames(copy));
    const Status checked = CheckKeysAreFree(context_.target.control(), copy, names);
    TRY(ExplainCollision(checked, copy.table).In("table " + copy.table.ToString()));
  }
  return Status::Ok();
}

Status Snapshot::MoveStagedRows() {
  TRY_ASSIGN(const std::vector<CopyRecord> staged, ReadStaged());
  for (const CopyRecord& copy : staged) {
    Status moved = ExplainCollision(MoveStage(copy), copy.table);
    if (moved.Is(kCopyCollides)) {
      moved = moved.Then("The rows that are yet to be moved are in " + copy.stage.ToString());
    }
    TRY(moved.In("table " + copy.table.ToString()));
    TRY(context_.target.control().Execute("DROP TABLE " + QuoteName(copy.stage)));
  }
  return Status::Ok();
}

Status Snapshot::MoveStage(const CopyRecord& copy) {
  const StagedMove move{context_.target, context_.options.target.endpoint,
                        context_.checkpoint.origin(),
                        [this] { return context_.schema.lock().is_wanted(); }};
  for (bool is_done = false; !is_done;) {
    TRY_ASSIGN(const NewColumnNames names, GiveWayAndFindNames(copy));
    TRY_ASSIGN(is_done, MoveRows(move, copy, names));
  }
  return Status::Ok();
}

// Other sources may have changed the destination since the staging table was made like it.
Result<NewColumnNames> Snapshot::GiveWayAndFindNames(const CopyRecord& copy) {
  TRY(context_.schema.lock().LockShared());
  NewColumnNames names;
  ShardDirectory* const directory = context_.schema.directory();
  if (directory == nullptr) return names;
  TRY_ASSIGN(std::optional<Membership> found, directory->Find(copy.table));
  if (!found) return names;
  for (const Shard::Column held : found->own().columns) {
    const MergedColumn& column = found->state.columns[held.id];
    names[ToLower(found->state.DefinitionOf(held).name)] =
        column.phase == MergedColumn::Phase::kDropped ? "" : column.newest().name;
  }
  return names;
}

Status Snapshot::ExplainCollision(const Status& error, const TableName& table) {
  if (error.server_errno() != kDuplicateKey) return error;
  return {kCopyCollides, importer_.Explain(error, table).ToString()};
}

}  // namespace binrelay
