#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/manual/completions.h"

namespace binrelay {
namespace {

// Bash splits --flag=value and host:port into three words each, so the loop that looks for the
// command also passes over those.
constexpr std::string_view kBashDriver = R"bash(
_binrelay() {
  local command=binrelay current=${COMP_WORDS[COMP_CWORD]} flag='' flags commands offer word i
  _binrelay_command "$command"
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ -n $flag ]]; then
      [[ $word == = ]] || flag=''
    elif [[ $word == -* ]]; then
      if _binrelay_value "$command" "$word"; then flag=$word; fi
    elif [[ " $commands " == *" $word "* ]]; then
      command+=" $word"
      _binrelay_command "$command"
    fi
  done

  if [[ -n $flag ]]; then
    [[ $current != = ]] || current=''
    _binrelay_value "$command" "$flag"
  elif [[ $current != -* && -n $commands ]]; then
    offer=(-W "$commands")
  elif [[ $current == -* ]] || ! _binrelay_value "$command" ''; then
    offer=(-W "$flags")
  fi
  COMPREPLY=()
  ((${#offer[@]} > 0)) || return 0
  [[ ${offer[0]} == -W ]] || compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$current")
}

complete -F _binrelay binrelay
)bash";

// The arguments of compgen.
std::string BashOffer(const FlagDoc& flag) {
  if (flag.takes_file()) return "-f";
  if (flag.takes_folder()) return "-d";
  if (!flag.has_choices()) return "";
  std::string words = flag.value;
  std::ranges::replace(words, '|', ' ');
  return "-W '" + words + "'";
}

std::string BashCommandCase(const CommandDoc& command) {
  std::vector<std::string> flags(command.flags.size());
  std::ranges::transform(command.flags, flags.begin(), &FlagDoc::name);
  std::vector<std::string> names(command.subcommands.size());
  std::ranges::transform(command.subcommands, names.begin(), &CommandDoc::name);
  return fmt::format("    '{}') commands='{}' flags='{}' ;;\n", command.path, Join(names, " "),
                     Join(flags, " "));
}

std::string BashValueCases(const CommandDoc& command) {
  std::string cases;
  for (const std::vector<FlagDoc>* flags : {&command.flags, &command.positionals}) {
    for (const FlagDoc& flag : *flags) {
      if (flag.value.empty()) continue;
      cases +=
          fmt::format("    '{}:{}') offer=({}) ;;\n", command.path, flag.name, BashOffer(flag));
    }
  }
  return cases;
}

}  // namespace

std::string BashCompletion(const CommandDoc& program) {
  std::string commands;
  std::string values;
  for (const CommandDoc* command : program.All()) {
    commands += BashCommandCase(*command);
    values += BashValueCases(*command);
  }
  return fmt::format(R"bash(# Bash completion for binrelay, from `binrelay completions bash`.

# Sets the subcommands and the flags of a command.
_binrelay_command() {{
  case $1 in
{}  esac
}}

# Sets what to offer as the value of a command's flag, or as its argument. Fails if it takes none.
_binrelay_value() {{
  case $1:$2 in
{}    *) return 1 ;;
  esac
}}
{})bash",
                     commands, values, kBashDriver);
}

}  // namespace binrelay
