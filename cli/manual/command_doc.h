#pragma once

// The commands and flags as the parser defines them. The completions and the man page are written
// from these.

#include <string>
#include <vector>

namespace binrelay {

// A flag, or a positional argument.
struct FlagDoc {
  std::string name;   // Such as --data-dir. Empty for a positional argument.
  std::string value;  // Such as DIR or text|json. Empty for a switch.
  std::string help;
  bool repeats = false;
  bool is_required = false;

  bool takes_file() const { return value == "FILE" || value == "PATH"; }
  bool takes_folder() const { return value == "DIR"; }
  bool has_choices() const { return value.find('|') != std::string::npos; }
};

struct CommandDoc {
  std::string path;  // Such as "binrelay apply pause".
  std::string summary;
  std::string details;
  std::vector<FlagDoc> flags;  // Also those that it takes from its parent.
  std::vector<FlagDoc> positionals;
  std::vector<CommandDoc> subcommands;

  std::string name() const { return path.substr(path.rfind(' ') + 1); }

  // This command and all below it, each before its subcommands.
  std::vector<const CommandDoc*> All() const {
    std::vector<const CommandDoc*> all = {this};
    for (const CommandDoc& subcommand : subcommands) {
      const std::vector<const CommandDoc*> below = subcommand.All();
      all.insert(all.end(), below.begin(), below.end());
    }
    return all;
  }
};

}  // namespace binrelay
