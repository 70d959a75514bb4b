#pragma once

#include "apply/migrate/dump/dump_format.h"
#include "apply/sync/options.h"
#include "base/log.h"

namespace binrelay {

struct LoadOptions {
  std::string dump;  // A folder or a file.
  DumpFormat format;
  // Its `workers` load files at once. A position or a GTID set as its `start` overrides the dump's.
  ApplierOptions applier;
  // Called a few times a second, with the bytes of data that have been "checked" or "loaded".
  std::function<void(std::string_view stage, std::uint64_t done, std::uint64_t total)> on_progress;
};

// Imports a dump, and leaves the checkpoint at its position, which it returns in words. After a
// failure or a kill, the same call goes on from there, and repeats no row.
Result<std::string> LoadDump(const LoadOptions& options, Migration& migration, const Log& log);

}  // namespace binrelay
