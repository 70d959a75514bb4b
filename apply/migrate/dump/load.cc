#include "apply/migrate/dump/load.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/migrate/dump/completeness.h"
#include "apply/migrate/dump/definition.h"
#include "apply/migrate/dump/file_loader.h"
#include "apply/migrate/import/deferred_indexes.h"
#include "apply/migrate/import/importer.h"
#include "apply/migrate/import/reasons.h"
#include "apply/migrate/import/worker_group.h"
#include "apply/schema/sql_text.h"
#include "apply/schema/syntax.h"
#include "apply/server/source_reader.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {
namespace {

Result<Bookmark> BookmarkFor(const Dump& dump, const StartPoint& start) {
  if (start.kind == StartPoint::Kind::kPosition || start.kind == StartPoint::Kind::kGtids) {
    return ImportedBookmark(start.position, start.gtids);
  }
  if (!dump.position.objection.empty()) {
    return Status::Corrupt(fmt::format(
        "{}: {}. If you know the dump's position, give it with --start, as FILE:POS or a GTID set",
        dump.metadata_path, dump.position.objection));
  }
  return ImportedBookmark(dump.position.position.value_or(Position()), dump.position.gtids);
}

// Nothing if the server lacks the database, or will not show it.
std::optional<Statement> ShowDatabase(ServerSession& session, const std::string& name) {
  const Result<ResultSet> shown = session.Query("SHOW CREATE DATABASE " + QuoteName(name));
  if (!shown.ok()) return std::nullopt;
  Result<Statement> statement = ParseDefinition(shown->Text(0, "Create Database"), "utf8mb4", "",
                                                FlavorOf(session.greeting_version()));
  if (!statement.ok() || statement->kind != StatementKind::kCreateDatabase) return std::nullopt;
  return *std::move(statement);
}

// A dump does not say which server it is of, nor how that reads names, so only the source can.
std::optional<ServerFacts> AskSourceOfDump(const Migration& migration, const std::string& name,
                                           Waiter& waiter, const Log& log) {
  const auto source = migration.sources.find(name);
  if (source == migration.sources.end()) return std::nullopt;
  const auto session = ServerSession::Open(waiter, source->second);
  Result<ServerFacts> facts = session.ok() ? ServerFacts::Read(**session) : session.status();
  if (facts.ok()) return *std::move(facts);
  log.Warning(
      "the source could not be asked for its identity, so the loaded rows are not marked as coming "
      "from it. An applier from the target back to the source must start at a position after this "
      "load. The error was: " +
      facts.status().ToString());
  return std::nullopt;
}

class Loader {
 public:
  Loader(const LoadOptions& options, Migration& migration, Log log, Dump dump, Target& target)
      : options_(options),
        sources_(migration.sources),
        log_(std::move(log)),
        dump_(std::move(dump)),
        target_(target),
        checkpoint_(target, options.applier.name),
        ledger_(target.control(), options.applier.name),
        source_(AskSourceOfDump(migration, options.applier.name, target.waiter(), log_)),
        schema_(target, checkpoint_, migration, options.applier.name,
                {.variable = [this](std::string_view name) { return VariableOfSource(name); }},
                log_),
        rules_(schema_.rules()),
        importer_(target, schema_, rules_, ledger_),
        indexes_(target, options.applier, checkpoint_.origin(), log_) {}

  Status Run(const Bookmark& mark) {
    TRY(LeaveOutGhosts());
    TRY(CheckIsWhole());
    if (source_) checkpoint_.origin().SetSource(OriginName(*source_));
    TRY_ASSIGN(const bool is_done, Begin(mark));
    if (is_done) return Status::Ok();
    WarnOfWhatIsLeftOut();
    TRY(DefineDatabases());
    TRY_ASSIGN(const std::vector<TableName> large, FindLargeNewTables());
    TRY(CreateTables());
    for (const TableName& table : large) TRY(indexes_.Defer(table));
    TRY(LoadRows());
    TRY(indexes_.Build([] {}));
    TRY(SetSequences());
    std::vector<Statement> views;
    views.reserve(dump_.views.size());
    for (const Dump::Definition& view : dump_.views) views.push_back(view.statement);
    TRY(importer_.CreateViews(std::move(views)));
    return ledger_.Write(ImportRecord{ImportRecord::Phase::kDone, dump_.digest});
  }

 private:
  // Returns whether this dump is loaded already.
  Result<bool> Begin(const Bookmark& mark) {
    TRY(ledger_.CreateIfMissing());
    const auto first = [&]() -> Result<Progress> {
      TRY(ledger_.StartAnew({ImportRecord::Phase::kLoading, dump_.digest}));
      return Progress{mark};
    };
    TRY(checkpoint_.TakeOver(1, first).status());
    TRY_ASSIGN(const auto whole, ledger_.ReadImport());
    if (!whole || whole->dump != dump_.digest) {
      return Status(kOtherImport,
                    fmt::format("the target has a checkpoint named '{}' that does not come from "
                                "this dump. Give another --name, or drop the loaded tables and the "
                                "database binrelay, which holds the checkpoints of all sources",
                                options_.applier.name));
    }
    TRY(schema_.Open());
    return whole->phase == ImportRecord::Phase::kDone;
  }

  std::string VariableOfSource(std::string_view name) const {
    return source_ ? std::string(source_->Get(name)) : "";
  }

  Status LeaveOutGhosts() {
    std::set<TableName> names;
    for (const auto& each : dump_.tables) names.insert(each.name());
    TRY_ASSIGN(ghosts_, importer_.FindGhosts(names));
    std::erase_if(dump_.tables, [&](const auto& each) { return ghosts_.contains(each.name()); });
    std::erase_if(dump_.data, [&](const auto& file) { return ghosts_.contains(file.table); });
    return Status::Ok();
  }

  // Before anything is written, so that a better dump can take this one's place.
  Status CheckIsWhole() {
    TRY_ASSIGN(const auto earlier, ledger_.ReadImport());
    if (earlier && earlier->phase == ImportRecord::Phase::kDone && earlier->dump == dump_.digest) {
      return Status::Ok();
    }
    const auto is_wanted = [this](const TableName& table) {
      return importer_.WantsRowsOf(table) && !ghosts_.contains(table);
    };
    return CheckDumpIsWhole(dump_, is_wanted, options_, target_.waiter());
  }

  void WarnOfWhatIsLeftOut() const {
    for (const std::string& what : dump_.skipped) log_.Info("leaving out " + what);
    for (const std::string& warning : dump_.warnings) log_.Warning(warning);
    std::vector<TableName> names;
    for (const auto* definitions : {&dump_.databases, &dump_.tables, &dump_.views}) {
      for (const auto& each : *definitions) names.push_back(each.name());
    }
    for (const DataFile& file : dump_.data) names.push_back(file.table);
    for (const std::string& rule : rules_.Unmatched(names)) {
      log_.Warning(rule + " matches nothing in this dump");
    }
  }

  Status DefineDatabases() {
    for (const std::string& name : dump_.undefined_databases) {
      TRY_ASSIGN(Statement create, DefinitionOfDatabase(name));
      dump_.databases.push_back({"the database " + name, std::move(create)});
    }
    return Status::Ok();
  }

  // Its character set matters to the tables that the source creates later.
  Result<Statement> DefinitionOfDatabase(const std::string& name) {
    std::optional<Statement> shown;
    if (source_) {
      const auto session =
          ServerSession::Open(target_.waiter(), sources_.at(options_.applier.name));
      if (session.ok()) shown = ShowDatabase(**session, name);
    }
    if (!shown) shown = ShowDatabase(target_.control(), name);
    if (shown) return *std::move(shown);
    log_.Warning(
        fmt::format("the dump has no CREATE DATABASE, so {} gets the character set utf8mb4. If the "
                    "source uses another, start the load over with the source's URL in --config, "
                    "or create the database on the target first",
                    name));
    return ImportedStatement(
        fmt::format("CREATE DATABASE {} CHARACTER SET utf8mb4", QuoteName(name)), "",
        Flavor::kMySql);
  }

  Status SetSequences() {
    for (const auto& [sequence, next] : dump_.sequence_values) {
      if (!importer_.WantsRowsOf(sequence)) continue;
      TRY(target_.control().Execute(
          fmt::format("DO SETVAL({}, {}, 0)", QuoteName(rules_.Destination(sequence)), next)));
    }
    return Status::Ok();
  }

  // Those that the target does not have yet, and that nothing else will fill.
  Result<std::vector<TableName>> FindLargeNewTables() {
    constexpr std::uint64_t kLargeBytes = std::uint64_t{2} << 20;
    std::map<TableName, std::uint64_t> bytes;
    for (const DataFile& file : dump_.data) bytes[file.table] += file.bytes;
    std::vector<TableName> large;
    for (const auto& [table, size] : bytes) {
      if (size < kLargeBytes || !importer_.WantsRowsOf(table) || rules_.MayShare(table)) continue;
      TRY_ASSIGN(const ObjectKind present, KindOf(target_.control(), rules_.Destination(table)));
      if (present == ObjectKind::kNone) large.push_back(rules_.Destination(table));
    }
    return large;
  }

  Status CreateTables() {
    for (const auto* definitions : {&dump_.databases, &dump_.tables}) {
      for (const auto& each : *definitions) TRY(schema_.Import(each.statement).In(each.file));
    }
    std::erase_if(dump_.data,
                  [this](const auto& file) { return !importer_.WantsRowsOf(file.table); });
    std::map<TableName, std::string> filled;
    for (const auto& each : dump_.tables) {
      // A sequence has its one row from the start.
      if (!each.statement.syntax->is_sequence) filled.emplace(each.name(), each.file);
    }
    for (const DataFile& file : dump_.data) filled[file.table] = file.name;
    std::set<TableName> destinations;
    for (const auto& [table, file] : filled) {
      if (!importer_.WantsRowsOf(table)) continue;
      TRY(importer_.Claim(table).In(file));
      destinations.insert(rules_.Destination(table));
    }
    return importer_.CheckNotInOtherCopy(destinations);
  }

  // A dump has no values of generated columns, nor the settings under which the source computes
  // them.
  Status ReadDefaults(LoadContext& context) {
    const std::string& zone = options_.applier.source_time_zone;
    if (const auto source = sources_.find(options_.applier.name); source != sources_.end()) {
      Result<SourceReader> reader = SourceReader::Open(target_.waiter(), source->second);
      Result<SourceDefaults> defaults =
          reader.ok() ? SourceDefaults::Read(reader->session(), zone) : reader.status();
      context.knows_source = defaults.ok();
      if (defaults.ok()) context.defaults = *std::move(defaults);
    }
    if (context.knows_source) return Status::Ok();
    TRY_ASSIGN(context.defaults, SourceDefaults::Read(target_.control(), ""));
    if (!zone.empty()) context.defaults.time_zone = zone == "UTC" ? "+00:00" : zone;
    return Status::Ok();
  }

  // The largest files go first, so that no worker is left alone with one at the end. The sections
  // of one file keep their order, so that no worker decompresses it twice.
  Status LoadRows() {
    std::vector<DataFile>& files = dump_.data;
    if (!files.empty() && !files.front().section) {
      std::ranges::sort(files, std::greater(), &DataFile::bytes);
    }
    std::uint64_t total = 0;
    for (const DataFile& file : files) total += file.bytes;

    LoadContext context{options_, dump_, rules_, checkpoint_.origin(), log_};
    TRY(ReadDefaults(context));
    std::atomic<std::size_t> next = 0;
    std::atomic<const DataFile*> culprit = nullptr;
    WorkerGroup workers(std::min(options_.applier.target.workers, files.size()));
    const auto work = [&](std::size_t worker) {
      FileLoader loader(context, workers.waiter(worker));
      for (std::size_t i = next++; i < files.size(); i = next++) {
        const Status outcome = loader.Load(files[i]);
        if (outcome.server_errno() == kDuplicateKey) culprit = &files[i];
        TRY((files[i].section ? outcome.In(files[i].table.ToString()) : outcome).In(files[i].name));
      }
      return Status::Ok();
    };
    const auto tick = [&] {
      options_.on_progress("loaded", std::min(context.bytes_read.load(), total), total);
    };
    const Status outcome = workers.Run(target_.waiter(), work, tick);
    return culprit == nullptr ? outcome : importer_.Explain(outcome, culprit.load()->table);
  }

  const LoadOptions& options_;
  const std::map<std::string, Endpoint>& sources_;
  Log log_;
  Dump dump_;
  Target& target_;
  Checkpoint checkpoint_;
  ImportLedger ledger_;
  const std::optional<ServerFacts> source_;
  SchemaChanges schema_;
  const Rules& rules_;
  Importer importer_;
  DeferredIndexes indexes_;
  std::set<TableName> ghosts_;
};

}  // namespace

Result<std::string> LoadDump(const LoadOptions& options, Migration& migration, const Log& log) {
  PosixFileSystem fs;
  TRY_ASSIGN(Dump dump, Dump::Read(fs, options.dump));
  TRY_ASSIGN(const Bookmark mark, BookmarkFor(dump, options.applier.start));
  Waiter waiter;
  TRY_ASSIGN(const auto target,
             Target::Open(waiter, options.applier.target.endpoint, options.applier.name));
  TRY(Loader(options, migration, log, std::move(dump), *target).Run(mark));
  return mark.position.file.empty() ? mark.gtids.ToString() : mark.position.ToString();
}

}  // namespace binrelay
