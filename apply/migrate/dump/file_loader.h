#pragma once

#include "apply/migrate/dump/dump.h"
#include "apply/migrate/dump/dump_rows.h"
#include "apply/migrate/dump/load.h"
#include "apply/migrate/import/ledger.h"

namespace binrelay {

// What a load's workers share.
struct LoadContext {
  const LoadOptions& options;
  const Dump& dump;
  const Rules& rules;
  const OriginMarker& origin;
  Log log;
  SourceDefaults defaults;
  bool knows_source = false;  // Otherwise `defaults` are the target's own.
  std::atomic<std::uint64_t> bytes_read = 0;
  std::atomic<bool> sends_files = true;  // Until the target has refused a RowFile.
  std::atomic<bool> has_warned_of_zone = false;
  std::atomic<bool> has_warned_of_defaults = false;
};

// One worker of a load. Each batch of rows commits with the count of its file's rows that are done.
class FileLoader {
 public:
  FileLoader(LoadContext& context, Waiter& waiter) : context_(context), waiter_(waiter) {}

  // Connects again after an error that may pass.
  Status Load(const DataFile& file);

 private:
  Status LoadRest(const DataFile& file);
  Status OpenInput(const DataFile& file);
  Status CopyRows(DumpRows& rows, const TargetTable& table, const DataFile& file,
                  std::uint64_t done);
  void CountBytesRead(std::uint64_t bytes);
  Result<RowInserter> InserterFor(const RowHeading& heading, std::size_t width,
                                  const TargetTable& table) const;
  void WarnOfOmittedColumns(const RowHeading& heading, const DataFile& file,
                            const TargetTable& table) const;
  std::string ZoneOf(const RowHeading& heading, const TargetTable& table);
  Status SetTimeZone(const std::string& zone, const TargetTable& table, RowInserter& inserter);
  ImportLedger Ledger() { return {target_->control(), context_.options.applier.name}; }

  LoadContext& context_;
  Waiter& waiter_;
  std::unique_ptr<Target> target_;
  std::optional<BulkWriter> writer_;
  // A compressed file cannot be entered in the middle, so it stays open for its later sections.
  std::unique_ptr<InputFile> input_;
  std::uint64_t bytes_counted_ = 0;  // Of the present file.
};

}  // namespace binrelay
