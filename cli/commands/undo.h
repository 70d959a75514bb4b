#pragma once

#include <optional>
#include <string>

#include "cli/commands/commands.h"

namespace binrelay {

struct UndoArguments {
  std::optional<std::string> target;  // A URL. Without one, the SQL is printed.
  std::string target_password_file;
  bool overwrites = false;
};

Status RunUndo(const StoreArguments& store, const FilterArguments& filter,
               const UndoArguments& arguments);

}  // namespace binrelay
