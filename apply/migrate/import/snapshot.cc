#include "apply/migrate/import/snapshot.h"

#include <fmt/core.h>

#include "apply/migrate/import/snapshot_check.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/checksum.h"

namespace binrelay {
namespace {

// The ledger has an item for each table that is being copied, whose note lists its columns.
constexpr std::string_view kCopied = "copy ";

std::string Encoded(const TableName& table) { return table.schema + '\0' + table.table; }

TableName Decoded(const std::string& text) {
  return {text.substr(0, text.find('\0')), text.substr(text.find('\0') + 1)};
}

std::string MadeItem(const TableName& destination) { return "made " + QuoteName(destination); }

Status CheckHasSnapshots(const SourceObject& table) {
  if (IsTransactionalEngine(table.engine)) return Status::Ok();
  return Status::Diverged(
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
      rules_(context_.migration.rules),
      source_(context_.migration.sources.at(context_.options.name)),
      ledger_(context_.target.control(), context_.options.name),
      importer_(context_.target, context_.schema, rules_, ledger_) {}

Status Snapshot::Run(std::string_view note) {
  context_.reporter.Copying(context_.target.dialect().Name(), 0);
  if (note == kCopying) {
    TRY(UndoEarlierCopy());
    TRY(Copy());
  }
  TRY(MoveSharedRows());
  return ledger_.Write(ImportLedger::kWhole, {.is_done = true, .note = "snapshot"});
}

Status Snapshot::UndoEarlierCopy() {
  ServerSession& session = context_.target.control();
  TRY_ASSIGN(const auto copied, ledger_.ReadAll(kCopied));
  for (const auto& [encoded, entry] : copied) {
    const TableName table = Decoded(encoded);
    const TableName destination = rules_.Destination(table);
    TRY(session.Execute("DROP TABLE IF EXISTS " + QuoteName(StageOf(table))));
    TRY_ASSIGN(const bool was_made, ledger_.AnyoneHas(MadeItem(destination)));
    if (was_made) {
      TRY_ASSIGN(const Statement drop,
                 ImportedStatement("DROP TABLE " + QuoteName(table), "", Flavor::kMySql));
      TRY(context_.schema.Import(drop));
    } else if (!rules_.MayShare(table) && !entry.note.empty()) {
      TRY_ASSIGN(const auto writer, context_.target.OpenWriter());
      TRY(writer->Execute("SET SESSION foreign_key_checks = 0"));
      TRY(writer->Query("TRUNCATE TABLE " + QuoteName(destination), kEndlessPatience).status());
    }
    TRY(ledger_.Remove(std::string(kCopied) + encoded));
  }
  return Status::Ok();
}

Status Snapshot::Copy() {
  WorkerGroup workers(context_.options.target.workers);
  std::vector<SourceReader> readers;
  TRY_ASSIGN(const Bookmark moment, Freeze(workers, readers));
  context_.log.Info("copying the source as of " + moment.position.ToString());
  TRY_ASSIGN(SourceReader observer, SourceReader::Open(context_.target.waiter(), source_));
  TRY_ASSIGN(const std::vector<Statement> definitions, ReadDefinitions(observer));
  TRY_ASSIGN(const Bookmark defined, observer.ReadEnd());

  std::vector<Statement> views;
  for (const Statement& create : definitions) {
    if (create.kind == StatementKind::kCreateView) views.push_back(create);
    if (create.kind == StatementKind::kCreateDatabase) TRY(context_.schema.Import(create));
    if (create.kind != StatementKind::kCreateTable) continue;
    TRY(PrepareTable(create, observer).In("table " + create.objects.front().name.ToString()));
  }
  TRY(CopyParts(workers, readers));
  TRY_ASSIGN(const Bookmark end, observer.ReadEnd());
  TRY(CheckDefinitionsHeld(context_.feed, context_.target.waiter(), rules_,
                           {moment, defined.position, end.position}));
  TRY(importer_.CreateViews(std::move(views)));

  // Until the ledger says so too, this checkpoint counts for nothing.
  context_.checkpoint.NextBatch();
  TRY(context_.target.control().Execute(context_.checkpoint.Save(0, {moment}).sql));
  return ledger_.Write(ImportLedger::kWhole, {.note = std::string(kMoving)});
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
  const TableName destination = rules_.Destination(name);
  const std::string item = std::string(kCopied) + Encoded(name);
  TRY_ASSIGN(const ObjectKind present, KindOf(session, destination));
  if (present == ObjectKind::kNone) TRY(ledger_.Write(MadeItem(destination), {}));
  TRY(ledger_.Write(item, {}));
  TRY(context_.schema.Import(create));
  if (!importer_.WantsRowsOf(name)) return Status::Ok();
  TRY(importer_.Claim(name));

  const Result<TargetTable> source = TargetTable::Describe(reader.session(), name);
  TRY(AsSourceError(source.status()));
  TableCopy& copy = tables_.emplace_back(TableCopy{*source, {}, destination});
  TRY_ASSIGN(copy.target, TargetTable::Read(session, destination));
  TRY(ledger_.Write(item, {.note = copy.ColumnList()}));
  if (rules_.MayShare(name)) {
    copy.into = StageOf(name);
    TRY(session.Execute(
        fmt::format("CREATE TABLE {} LIKE {}", QuoteName(copy.into), QuoteName(destination))));
  }
  TRY_ASSIGN(const auto conditions, DivideTable(reader, copy.source, estimates_[name]));
  for (const std::string& condition : conditions) parts_.push_back({&copy, condition});
  return Status::Ok();
}

Status Snapshot::CopyParts(WorkerGroup& workers, std::vector<SourceReader>& readers) {
  std::atomic<std::size_t> next = 0;
  std::atomic<std::uint64_t> rows = 0;
  const auto work = [&](std::size_t worker) {
    const ApplierOptions& options = context_.options;
    TRY_ASSIGN(const auto target,
               Target::Open(workers.waiter(worker), options.target.endpoint, options.name));
    TRY_ASSIGN(BulkWriter writer, BulkWriter::Open(*target));
    for (std::size_t i = next++; i < parts_.size(); i = next++) {
      const auto& [table, condition] = parts_[i];
      const Status copied = CopyRows(readers[worker], *table, condition,
                                     target->dialect().value_traits(), writer, rows);
      TRY(AsSourceError(copied).In("table " + table->source.name.ToString()));
    }
    return readers[worker].session().Execute("COMMIT");
  };
  const auto tick = [&] { context_.reporter.Copying(context_.target.dialect().Name(), rows); };
  return workers.Run(context_.target.waiter(), work, tick);
}

Status Snapshot::MoveSharedRows() {
  ServerSession& session = context_.target.control();
  TRY_ASSIGN(const auto copied, ledger_.ReadAll(kCopied));
  for (const auto& [encoded, entry] : copied) {
    const TableName table = Decoded(encoded);
    TRY_ASSIGN(const ObjectKind stage, KindOf(session, StageOf(table)));
    if (stage == ObjectKind::kNone) continue;
    const Status moved =
        MoveRows(context_.target, StageOf(table), rules_.Destination(table), entry.note);
    TRY(importer_.Explain(moved, table).In("table " + table.ToString()));
    TRY(session.Execute("DROP TABLE " + QuoteName(StageOf(table))));
  }
  return Status::Ok();
}

TableName Snapshot::StageOf(const TableName& table) const {
  return {std::string(kOwnDatabase),
          fmt::format("stage_{:016x}", Xxh3(context_.options.name + '\0' + Encoded(table)))};
}

}  // namespace binrelay
