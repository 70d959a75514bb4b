#include "cli/commands/output.h"
#include "cli/commands/stored_source.h"
#include "cli/service/control_socket.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {

Status RunApply(const StoreArguments& store, const Decision& decision) {
  if (decision.kind == Decision::Kind::kRecopy) {
    for (const std::string_view pattern : Split(decision.argument, '\n'))
      TRY(TablePattern::Parse(pattern));
  }
  PosixFileSystem fs;
  TRY_ASSIGN(const StorePlace place, StorePlace::Of(store));
  TRY_ASSIGN(const StoreFolder folder, FindSourceFolder(fs, place));
  TRY_ASSIGN(const std::string answer, SendDecision(folder.path(), decision));
  PrintLine(answer + "; run binrelay status to see the applier's state");
  return Status::Ok();
}

}  // namespace binrelay
