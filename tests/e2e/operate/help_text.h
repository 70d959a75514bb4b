#pragma once

// What --help says, so that tests cover commands and flags that are added later.

#include <regex>
#include <string>

#include "tests/harness/relay.h"

namespace binrelay::harness {

inline Arguments MatchesIn(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1),
          std::sregex_token_iterator()};
}

inline std::string HelpOf(const Arguments& command) {
  return CheckedOutput(RunBinrelay(Concat(command, {"--help"})));
}

// Those that have no subcommands, such as {"serve"} and {"apply", "pause"}.
inline std::vector<Arguments> ListCommands(const Arguments& parent = {}) {
  const std::string help = HelpOf(parent);
  const std::size_t list = help.find("Subcommands:");
  if (list == std::string::npos) return {parent};
  std::vector<Arguments> commands;
  for (const std::string& name : MatchesIn(help.substr(list), "\n  ([a-z-]+)")) {
    const std::vector<Arguments> below = ListCommands(Concat(parent, {name}));
    commands.insert(commands.end(), below.begin(), below.end());
  }
  return commands;
}

}  // namespace binrelay::harness
