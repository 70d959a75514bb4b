#include <fmt/core.h>

#include "cli/commands/output.h"
#include "cli/commands/stored_source.h"
#include "proxy/upstream/acceptance.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {

Status RunAcceptHistory(const StoreArguments& store, const std::string& start) {
  TRY_ASSIGN(const StartPoint start_point, StartPoint::Parse(start));
  PosixFileSystem fs;
  TRY_ASSIGN(const StoredSource source, StoredSource::Open(fs, store));
  TRY((Acceptance{source.view.EndPlace(), start_point}).Save(source.folder));
  PrintLine(fmt::format(
      "If the source cannot continue from {}, the relay keeps what it has, records a gap, and "
      "starts epoch {} at {}.",
      source.view.End().position.ToString(), source.view.live->epoch().number + 1,
      start_point.ToString()));
  return Status::Ok();
}

}  // namespace binrelay
