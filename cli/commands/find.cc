#include "cli/commands/commands.h"

namespace binrelay {

Status RunFind(const StoreArguments& /*store*/, const FilterArguments& /*filter*/,
               const FindArguments& /*arguments*/) {
  return Status::Invalid("find is not written yet");
}

}  // namespace binrelay
