#include "cli/commands/replay.h"

namespace binrelay {

Status RunReplay(const StoreArguments&, const ReplayArguments&) {
  return Status::Invalid("replay is not supported yet");
}

}  // namespace binrelay
