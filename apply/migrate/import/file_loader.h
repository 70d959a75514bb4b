#pragma once

#include "apply/migrate/import/dump_folder.h"
#include "apply/migrate/import/dump_rows.h"
#include "apply/migrate/import/ledger.h"
#include "apply/migrate/import/load.h"

namespace binrelay {

// What a load's workers share.
struct LoadContext {
  const LoadOptions& options;
  const Rules& rules;
  const OriginMarker& origin;
  Log log;
  SourceDefaults defaults;
  bool knows_source = false;  // Otherwise `defaults` are the target's own.
  std::atomic<std::uint64_t> bytes_read = 0;
  std::atomic<bool> has_warned_of_zone = false;
  std::atomic<bool> has_warned_of_defaults = false;
};

// One worker of a load. Each batch of rows commits with the count of its file's rows that are done.
class FileLoader {
 public:
  FileLoader(LoadContext& context, Waiter& waiter) : context_(context), waiter_(waiter) {}

  // Connects again after an error that may pass.
  Status Load(const DumpFolder::DataFile& file);

 private:
  Status LoadRest(const DumpFolder::DataFile& file);
  Status CopyRows(DumpRows& rows, const TargetTable& table, const std::string& file,
                  std::uint64_t done);
  Result<RowInserter> InserterFor(const DumpRows::Heading& heading, const TargetTable& table) const;
  std::string ZoneOf(const DumpRows::Heading& heading, const TargetTable& table);
  Status SetTimeZone(const std::string& zone, const TargetTable& table, RowInserter& inserter);
  ImportLedger Ledger() { return {target_->control(), context_.options.applier.name}; }

  LoadContext& context_;
  Waiter& waiter_;
  std::unique_ptr<Target> target_;
  std::optional<BulkWriter> writer_;
};

}  // namespace binrelay
