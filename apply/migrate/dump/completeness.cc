#include "apply/migrate/dump/completeness.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "apply/migrate/dump/dump_rows.h"
#include "apply/migrate/import/worker_group.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {
namespace {

Result<std::uint64_t> CountRows(const Dump& dump, const DataFile& file, const DumpFormat& format) {
  PosixFileSystem fs;
  TRY_ASSIGN(const auto input, InputFile::Open(fs, dump.PathOf(file.name)));
  const auto rows = ReadRows(*input, file, format, nullptr);
  std::vector<Datum> row;
  for (std::uint64_t count = 0;; ++count) {
    TRY_ASSIGN(const bool has_row, rows->Next(row));
    if (has_row) continue;
    const std::uint64_t bytes = input->place().offset;
    if (file.stated_bytes.value_or(bytes) == bytes) return count;
    return Status::Corrupt(fmt::format(
        "the file has {} bytes of text, but the dump states {}, so it is truncated or was changed",
        bytes, *file.stated_bytes));
  }
}

Result<std::map<TableName, std::uint64_t>> CountAll(const Dump& dump,
                                                    const std::vector<const DataFile*>& files,
                                                    const LoadOptions& options, Waiter& waiter) {
  std::uint64_t total = 0;
  for (const DataFile* file : files) total += file->bytes;
  std::vector<std::uint64_t> counts(files.size());
  std::atomic<std::size_t> next = 0;
  std::atomic<std::uint64_t> done = 0;
  WorkerGroup workers(std::min(options.applier.target.workers, files.size()));
  const auto work = [&](std::size_t worker) {
    for (std::size_t i = next++; i < files.size() && !workers.waiter(worker).cancelled();
         i = next++) {
      const Result<std::uint64_t> count = CountRows(dump, *files[i], options.format);
      TRY(count.status().In(dump.PathOf(files[i]->name)));
      counts[i] = *count;
      done += files[i]->bytes;
    }
    return Status::Ok();
  };
  TRY(workers.Run(waiter, work, [&] { options.on_progress("checked", done, total); }));
  std::map<TableName, std::uint64_t> by_table;
  for (std::size_t i = 0; i < files.size(); ++i) by_table[files[i]->table] += counts[i];
  return by_table;
}

Status WrongCount(const Dump& dump, const TableName& table, std::uint64_t found) {
  const std::uint64_t stated = dump.row_counts.at(table);
  return Status::Corrupt(fmt::format(
      "{}: the dump states {} rows of {}, but its files have {}, so {}", dump.folder, stated,
      table.ToString(), found,
      found < stated ? "a file is missing or truncated" : "a file is left over from another dump"));
}

}  // namespace

Status CheckDumpIsWhole(const Dump& dump, const std::function<bool(const TableName&)>& is_wanted,
                        const LoadOptions& options, Waiter& waiter) {
  for (const auto& [table, fault] : dump.faults) {
    if (is_wanted(table)) return fault;
  }
  std::vector<const DataFile*> files;
  for (const DataFile& file : dump.data) {
    const bool is_stated = file.stated_bytes || dump.row_counts.contains(file.table);
    if (is_stated && is_wanted(file.table)) files.push_back(&file);
  }
  std::map<TableName, std::uint64_t> found;
  if (!files.empty()) {
    TRY_ASSIGN(found, CountAll(dump, files, options, waiter));
  }
  for (const auto& [table, stated] : dump.row_counts) {
    if (is_wanted(table) && found[table] != stated) return WrongCount(dump, table, found[table]);
  }
  return Status::Ok();
}

}  // namespace binrelay
