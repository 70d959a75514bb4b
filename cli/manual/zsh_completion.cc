#include <fmt/core.h>

#include <algorithm>

#include "cli/manual/completions.h"

namespace binrelay {
namespace {

// For text inside single quotes, in which `special` characters mean something to _arguments.
std::string ZshEscaped(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c == '\'' ? std::string("'\\''") : std::string(1, c);
  }
  return escaped;
}

std::string ZshFunction(const CommandDoc& command) {
  std::string name = "_" + command.path;
  std::ranges::replace(name, ' ', '_');
  return name;
}

// The ":message:action" that completes a value.
std::string ZshValue(const FlagDoc& flag) {
  std::string action = " ";
  if (flag.takes_file()) action = "_files";
  if (flag.takes_folder()) action = "_files -/";
  if (flag.has_choices()) action = "(" + flag.value + ")";
  std::ranges::replace(action, '|', ' ');
  return fmt::format(":{}:{}", ZshEscaped(flag.value, ":"), action);
}

std::string ZshSpecs(const CommandDoc& command) {
  std::string specs;
  for (const FlagDoc& flag : command.flags) {
    const bool is_switch = flag.value.empty();
    specs += fmt::format(" \\\n    '{}{}{}[{}]{}'", flag.repeats ? "*" : "", flag.name,
                         is_switch ? "" : "=", ZshEscaped(flag.help, "[]:"),
                         is_switch ? "" : ZshValue(flag));
  }
  for (const FlagDoc& argument : command.positionals) {
    specs += fmt::format(" \\\n    '{}{}'", argument.repeats ? "*" : "1", ZshValue(argument));
  }
  return specs;
}

std::string ZshBody(const CommandDoc& command) {
  if (command.subcommands.empty()) return fmt::format("  _arguments{}\n", ZshSpecs(command));
  std::string choices;
  std::string cases;
  for (const CommandDoc& each : command.subcommands) {
    choices += fmt::format("    '{}:{}'\n", each.name(), ZshEscaped(each.summary, ""));
    cases += fmt::format("    rest:{}) {} ;;\n", each.name(), ZshFunction(each));
  }
  return fmt::format(R"zsh(  local curcontext=$curcontext state state_descr line
  local -A opt_args
  local -a choices=(
{}  )
  _arguments -C{} \
    '1:command:->command' '*::argument:->rest' && return
  case $state:$line[1] in
    command:*) _describe command choices ;;
{}  esac
)zsh",
                     choices, ZshSpecs(command), cases);
}

}  // namespace

std::string ZshCompletion(const CommandDoc& program) {
  std::string script =
      "#compdef binrelay\n# Zsh completion for binrelay, from `binrelay completions zsh`.\n";
  for (const CommandDoc* command : program.All()) {
    script += fmt::format("\n{}() {{\n{}}}\n", ZshFunction(*command), ZshBody(*command));
  }
  return script + R"zsh(
if [[ $funcstack[1] == _binrelay ]]; then
  _binrelay "$@"
else
  compdef _binrelay binrelay
fi
)zsh";
}

}  // namespace binrelay
