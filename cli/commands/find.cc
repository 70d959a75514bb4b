#include "apply/history/find.h"

#include <thread>

#include "cli/commands/output.h"
#include "cli/commands/stored_source.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {

Status RunFind(const StoreArguments& store, const FilterArguments& filter_arguments,
               const FindArguments& arguments) {
  TRY_ASSIGN(const ChangeFilter filter, ChangeFilter::Parse(filter_arguments));
  PosixFileSystem fs;
  TRY_ASSIGN(const StoredSource source, StoredSource::Open(fs, store));
  const auto view = std::make_shared<const StoreView>(source.view);
  const std::size_t cached_frames = std::size_t{8} * (std::thread::hardware_concurrency() + 1);
  const auto reader =
      std::make_shared<StoreReader>(source.folder, cached_frames * kDefaultFrameBytes);
  TRY_ASSIGN(const HistorySearch search, HistorySearch::Open(reader, view, filter, store.epoch));

  const Log log = Log::ToStderr(Log::Level::kWarning);
  for (const std::string& warning : search.warnings()) log.Warning(warning);
  SchemaHistory schemas = filter.where.empty() ? SchemaHistory() : SchemaHistory(source.folder);
  if (!filter.where.empty()) TRY(schemas.CatchUp(reader, view));
  TRY_ASSIGN(
      const std::uint64_t found,
      FindTransactions(search, schemas, {arguments.min_rows, arguments.json}, log, PrintChecked));
  if (found == 0) PrintError("no transaction matches");
  return Status::Ok();
}

}  // namespace binrelay
