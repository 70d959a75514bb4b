#include "cli/commands/commands.h"

namespace binrelay {

Status RunImport(const StoreArguments&, const std::vector<std::string>&) {
  return Status::Invalid("import is not supported yet");
}

}  // namespace binrelay
