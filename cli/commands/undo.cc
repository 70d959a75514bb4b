#include "cli/commands/undo.h"

namespace binrelay {

Status RunUndo(const StoreArguments& /*store*/, const FilterArguments& /*filter*/,
               const UndoArguments& /*arguments*/) {
  return Status::Invalid("undo is not written yet");
}

}  // namespace binrelay
