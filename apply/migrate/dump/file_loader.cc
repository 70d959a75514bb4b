#include "apply/migrate/dump/file_loader.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/migrate/import/reasons.h"
#include "apply/schema/sql_text.h"
#include "apply/schema/syntax.h"
#include "base/text.h"
#include "base/wording.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {
namespace {

// For rows that do not name their columns. Only mariadb-dump writes the generated ones.
Result<std::vector<std::string>> ImpliedColumns(const TargetTable& table, std::size_t width) {
  std::vector<std::string> all;
  std::vector<std::string> written;
  if (width == 0) return written;
  for (const TargetColumn& column : table.columns) {
    const bool is_generated = column.generated != TargetColumn::Generated::kNo;
    if (column.is_invisible && !is_generated) {
      return Status::Diverged(fmt::format(
          "the dump lacks the invisible column {} of {}. Dump again with --complete-insert",
          column.name, table.name.ToString()));
    }
    if (!column.is_invisible) all.push_back(column.name);
    if (!is_generated) written.push_back(column.name);
  }
  return width == all.size() ? all : written;
}

}  // namespace

Status FileLoader::Load(const DataFile& file) {
  constexpr int kTries = 10;
  bytes_counted_ = 0;
  for (int tries = 1;; ++tries) {
    Status outcome = LoadRest(file);
    if (outcome.Is(kRowFileRefused)) context_.sends_files = false;
    const bool may_pass =
        target_ == nullptr || target_->Classify(outcome) == ErrorClass::kRetryable;
    if (outcome.ok() || !may_pass || tries == kTries || waiter_.cancelled()) return outcome;
    context_.log.Warning(file.name + ": trying again after " + outcome.ToString());
    writer_.reset();
    target_.reset();
    TRY(waiter_.Until([] { return false; },
                      waiter_.loop().Now() + std::chrono::milliseconds(200) * tries));
  }
}

Status FileLoader::LoadRest(const DataFile& file) {
  const LoadOptions& options = context_.options;
  if (!writer_) {
    TRY_ASSIGN(target_,
               Target::Open(waiter_, options.applier.target.endpoint, options.applier.name));
    TRY(target_->Imitate(context_.defaults));
    TRY_ASSIGN(writer_, BulkWriter::Open(*target_, context_.origin));
  }
  TRY_ASSIGN(const FileRecord record, Ledger().OpenFile(file.LedgerName()));
  if (!record.is_done) {
    TRY_ASSIGN(const TargetTable table,
               TargetTable::Read(target_->control(), context_.rules.Destination(file.table)));
    TRY(OpenInput(file));
    const auto rows = ReadRows(*input_, file, options.format, &table);
    TRY(CopyRows(*rows, table, file, record.rows));
    if (rows->lacks_last_line_break()) {
      context_.log.Warning(
          file.name +
          " has no line break at its end. If the file was truncated, its last row is incomplete");
    }
  }
  CountBytesRead(file.bytes);
  return Status::Ok();
}

// A dump with sections has no other file.
Status FileLoader::OpenInput(const DataFile& file) {
  if (!file.section || input_ == nullptr || !input_->error().ok() ||
      input_->place().offset > file.section->begin.offset) {
    PosixFileSystem fs;
    TRY_ASSIGN(input_, InputFile::Open(fs, context_.dump.PathOf(file.name),
                                       file.section ? InputFile::Detect::kByContent
                                                    : InputFile::Detect::kByName));
  }
  return file.section ? input_->SkipTo(file.section->begin) : Status::Ok();
}

Status FileLoader::CopyRows(DumpRows& rows, const TargetTable& table, const DataFile& file,
                            std::uint64_t done) {
  std::optional<RowInserter> inserter;
  std::vector<Datum> row;
  for (std::uint64_t count = 0;;) {
    TRY_ASSIGN(const bool has_row, rows.Next(row));
    if (has_row && ++count <= done) continue;
    if (count < done) {
      return Status::Corrupt(fmt::format(
          "the file has {}, but an earlier run loaded {} from it, so the file is truncated",
          Counted(count, "row"), done));
    }
    if (has_row && !inserter) {
      TRY_ASSIGN(inserter, InserterFor(rows.heading(), row.size(), table));
      WarnOfOmittedColumns(rows.heading(), file, table);
      TRY(SetTimeZone(ZoneOf(rows.heading(), table), table, *inserter));
      if (context_.sends_files) inserter->PreferFile(*target_);
    }
    if (const Status added = has_row ? inserter->Add(row) : Status::Ok(); !added.ok()) {
      return added.In("row " + std::to_string(count));
    }
    if (has_row && !inserter->is_full()) continue;

    std::vector<SqlStatement> batch = inserter ? inserter->Take() : std::vector<SqlStatement>();
    batch.push_back(
        Ledger().AdvanceFile(file.LedgerName(), std::exchange(done, count), {count, !has_row}));
    TRY(writer_->Commit(std::move(batch)));
    if (!has_row) return writer_->Finish();
    CountBytesRead(file.section ? input_->place().offset - file.section->begin.offset
                                : input_->bytes_read_from_disk());
  }
}

// After an error, a file is read again from its start.
void FileLoader::CountBytesRead(std::uint64_t bytes) {
  if (bytes <= bytes_counted_) return;
  context_.bytes_read += bytes - bytes_counted_;
  bytes_counted_ = bytes;
}

Result<RowInserter> FileLoader::InserterFor(const RowHeading& heading, std::size_t width,
                                            const TargetTable& table) const {
  std::vector<std::string> columns = heading.columns;
  if (columns.empty()) {
    TRY_ASSIGN(columns, ImpliedColumns(table, width));
  }
  std::vector<RowInserter::Source> sources;
  sources.reserve(columns.size());
  for (const std::string& column : columns) sources.push_back({column, heading.charset});
  return RowInserter::Make(table, table.name, sources, target_->dialect().value_traits());
}

// The target's table may have further columns of its own, which no dump is expected to fill.
void FileLoader::WarnOfOmittedColumns(const RowHeading& heading, const DataFile& file,
                                      const TargetTable& table) const {
  if (heading.columns.empty()) return;
  for (const TargetColumn& column : table.columns) {
    const auto is_it = [&column](std::string_view name) {
      return EqualsIgnoreCase(name, column.name);
    };
    if (column.generated != TargetColumn::Generated::kNo ||
        std::ranges::any_of(heading.columns, is_it)) {
      continue;
    }
    const auto defined =
        std::ranges::find(context_.dump.tables, file.table, &Dump::Definition::name);
    if (defined != context_.dump.tables.end() &&
        std::ranges::any_of(defined->statement.syntax->columns,
                            [&](const auto& clause) { return is_it(clause.column.name); })) {
      context_.log.Warning(
          fmt::format("the dump has no values for {}.{}, so that column gets its default",
                      file.table.ToString(), column.name));
    }
  }
}

// Dumpling does not say in which zone it wrote a TIMESTAMP.
std::string FileLoader::ZoneOf(const RowHeading& heading, const TargetTable& table) {
  std::string zone =
      heading.time_zone.empty() ? context_.options.applier.source_time_zone : heading.time_zone;
  const bool matters = std::ranges::count(table.columns, "timestamp", &TargetColumn::type) > 0;
  if (zone.empty() && matters && !context_.has_warned_of_zone.exchange(true)) {
    context_.log.Warning(
        "the dump names no time zone, so its TIMESTAMPs are read as UTC. If they are in another "
        "zone, start the load over with --time-zone");
  }
  return zone.empty() ? "+00:00" : zone;
}

// The dump's zone is set in any case, since that fails if the target does not know it.
Status FileLoader::SetTimeZone(const std::string& zone, const TargetTable& table,
                               RowInserter& inserter) {
  inserter.HeedGeneratedColumns(*target_, zone);
  std::vector<SqlStatement> statements = {{"SET SESSION time_zone = " + Quoted(zone)}};
  if (inserter.depends_on_zone()) statements.push_back({"SET SESSION time_zone = '+00:00'"});
  if (inserter.depends_on_zone() && !context_.knows_source &&
      !context_.has_warned_of_defaults.exchange(true)) {
    context_.log.Warning(
        fmt::format("{} computes values from a TIMESTAMP. The source's time zone is unknown, so "
                    "they are computed in the time zone {}. If the source uses another zone, start "
                    "the load over with the source's URL in --config",
                    table.name.ToString(), context_.defaults.time_zone));
  }
  return writer_->Commit(std::move(statements));
}

}  // namespace binrelay
