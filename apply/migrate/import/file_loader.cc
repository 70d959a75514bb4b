#include "apply/migrate/import/file_loader.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/sql_text.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {

Status FileLoader::Load(const DumpFolder::DataFile& file) {
  constexpr int kTries = 10;
  for (int tries = 1;; ++tries) {
    Status outcome = LoadRest(file);
    const bool may_pass =
        target_ == nullptr || target_->Classify(outcome) == ErrorClass::kRetryable;
    if (outcome.ok() || !may_pass || tries == kTries || waiter_.cancelled()) return outcome;
    context_.log.Warning(file.file + ": trying again after " + outcome.ToString());
    writer_.reset();
    target_.reset();
    TRY(waiter_.Until([] { return false; },
                      waiter_.loop().Now() + std::chrono::milliseconds(200) * tries));
  }
}

Status FileLoader::LoadRest(const DumpFolder::DataFile& file) {
  const LoadOptions& options = context_.options;
  if (!writer_) {
    TRY_ASSIGN(target_,
               Target::Open(waiter_, options.applier.target.endpoint, options.applier.name));
    TRY(target_->Imitate(context_.defaults));
    TRY_ASSIGN(writer_, BulkWriter::Open(*target_, context_.origin));
  }
  TRY_ASSIGN(const FileRecord record, Ledger().OpenFile(file.file));
  if (record.is_done) {
    context_.bytes_read += file.bytes;
    return Status::Ok();
  }

  TRY_ASSIGN(const TargetTable table,
             TargetTable::Read(target_->control(), context_.rules.Destination(file.table)));
  PosixFileSystem fs;
  TRY_ASSIGN(const auto input,
             InputFile::Open(fs, options.dump + "/" + file.file, &context_.bytes_read));
  const auto rows = file.is_csv ? ReadCsvRows(*input, options.format, table)
                                : ReadSqlRows(*input, options.format);
  return CopyRows(*rows, table, file.file, record.rows);
}

Status FileLoader::CopyRows(DumpRows& rows, const TargetTable& table, const std::string& file,
                            std::uint64_t done) {
  std::optional<RowInserter> inserter;
  std::vector<Datum> row;
  for (std::uint64_t count = 0;;) {
    TRY_ASSIGN(const bool has_row, rows.Next(row));
    if (has_row && ++count <= done) continue;
    if (has_row && !inserter) {
      TRY_ASSIGN(inserter, InserterFor(rows.heading(), table));
      TRY(SetTimeZone(ZoneOf(rows.heading(), table), table, *inserter));
    }
    if (const Status added = has_row ? inserter->Add(row) : Status::Ok(); !added.ok()) {
      return added.In("row " + std::to_string(count));
    }
    if (has_row && !inserter->is_full()) continue;

    std::vector<SqlStatement> batch = inserter ? inserter->Take() : std::vector<SqlStatement>();
    batch.push_back(Ledger().AdvanceFile(file, std::exchange(done, count), {count, !has_row}));
    TRY(writer_->Commit(std::move(batch)));
    if (!has_row) return writer_->Finish();
  }
}

Result<RowInserter> FileLoader::InserterFor(const DumpRows::Heading& heading,
                                            const TargetTable& table) const {
  std::vector<RowInserter::Source> sources;
  sources.reserve(table.columns.size());
  for (const std::string& column : heading.columns) sources.push_back({column, heading.charset});
  for (const TargetColumn& column : table.columns) {
    if (column.generated != TargetColumn::Generated::kNo) continue;
    if (heading.columns.empty() && column.is_invisible) {
      return Status::Diverged("the dump lacks the invisible column " + column.name +
                              "; make it with --complete-insert");
    }
    if (heading.columns.empty()) sources.push_back({column.name, heading.charset});
  }
  return RowInserter::Make(table, table.name, sources, target_->dialect().value_traits());
}

// Dumpling does not say in which zone it wrote a TIMESTAMP.
std::string FileLoader::ZoneOf(const DumpRows::Heading& heading, const TargetTable& table) {
  std::string zone =
      heading.time_zone.empty() ? context_.options.applier.source_time_zone : heading.time_zone;
  const bool matters = std::ranges::count(table.columns, "timestamp", &TargetColumn::type) > 0;
  if (zone.empty() && matters && !context_.has_warned_of_zone.exchange(true)) {
    context_.log.Warning(
        "the dump names no time zone, so its TIMESTAMPs are read as UTC; if they "
        "are not, start again with --time-zone");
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
    context_.log.Warning(fmt::format(
        "{} computes values from a TIMESTAMP, and with no source to ask, that is done in the time "
        "zone {}. If the source has another, start again with its URL in --config",
        table.name.ToString(), context_.defaults.time_zone));
  }
  return writer_->Commit(std::move(statements));
}

}  // namespace binrelay
