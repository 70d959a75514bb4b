#pragma once

#include <optional>
#include <string>

#include "cli/commands/commands.h"

namespace binrelay {

// Exactly one of `listen` and `target` is given.
struct ReplayArguments {
  std::optional<std::string> until;
  std::optional<std::string> skip;

  std::optional<std::string> listen;
  std::string user;
  std::string password_file;

  std::optional<std::string> target;
  std::string target_password_file;
  std::optional<std::string> start;
};

Status RunReplay(const StoreArguments& store, const ReplayArguments& arguments);

}  // namespace binrelay
