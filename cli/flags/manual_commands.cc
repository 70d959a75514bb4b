#include "cli/flags/manual_commands.h"

#include <algorithm>

#include "cli/command_line.h"
#include "cli/commands/output.h"
#include "cli/manual/completions.h"
#include "cli/manual/man_page.h"

namespace binrelay {
namespace {

// A wrapper script can then pass it to whichever command it is given.
void AddUnusedConfigFlag(CLI::App& command, Parsed& parsed) {
  AddConfigFileFlag(command, parsed.config)
      ->description("Accepted, as by every command, but not read");
}

FlagDoc DescribeOption(const CLI::Option& option) {
  FlagDoc flag{.help = option.get_description(),
               .repeats = option.get_expected_max() > 1 ||
                          option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll,
               .is_required = option.get_required()};
  if (option.nonpositional()) flag.name = "--" + option.get_lnames().front();
  if (option.get_items_expected_max() > 0) flag.value = option.get_type_name();
  if (flag.name.empty() && flag.value.empty()) flag.value = option.get_name();
  return flag;
}

void AddFlagDoc(FlagDoc flag, CommandDoc& command) {
  if (flag.name.empty()) {
    command.positionals.push_back(std::move(flag));
  } else if (std::ranges::count(command.flags, flag.name, &FlagDoc::name) == 0) {
    command.flags.push_back(std::move(flag));
  }
}

// The library keeps a group of options as a subcommand without a name.
std::vector<const CLI::App*> ChildrenOf(const CLI::App& app, bool are_groups) {
  return app.get_subcommands(
      [are_groups](const CLI::App* child) { return child->get_name().empty() == are_groups; });
}

void DescribeOptions(const CLI::App& app, CommandDoc& command) {
  for (const CLI::Option* option : app.get_options()) AddFlagDoc(DescribeOption(*option), command);
  for (const CLI::App* group : ChildrenOf(app, true)) DescribeOptions(*group, command);
}

CommandDoc DescribeCommand(const CLI::App& app, const CommandDoc& parent) {
  CommandDoc command{parent.path.empty() ? app.get_name() : parent.path + " " + app.get_name(),
                     app.get_description(), app.get_footer()};
  DescribeOptions(app, command);
  if (app.get_fallthrough()) {
    for (const FlagDoc& flag : parent.flags) AddFlagDoc(flag, command);
  }
  for (const CLI::App* child : ChildrenOf(app, false)) {
    command.subcommands.push_back(DescribeCommand(*child, command));
  }
  return command;
}

}  // namespace

void AddCompletions(CLI::App& app, Parsed& parsed) {
  CLI::App& command = AddCommand(
      app, parsed, "completions", "Print a completion script for bash or zsh", [](const Parsed& p) {
        return PrintChecked(
            (p.shell == "bash" ? BashCompletion : ZshCompletion)(DescribeCommandLine()));
      });
  AddUnusedConfigFlag(command, parsed);
  command.add_option("SHELL", parsed.shell, "The shell that the script is for")
      ->check(CLI::IsMember({"bash", "zsh"}).description(""))
      ->type_name("bash|zsh")
      ->required();
}

void AddManual(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "manual", "Print the source of the man page",
                 [](const Parsed&) { return PrintChecked(ManPage(DescribeCommandLine())); });
  command.footer("To read the page, run: binrelay manual | man -l -");
  AddUnusedConfigFlag(command, parsed);
}

CommandDoc DescribeApp(const CLI::App& app) { return DescribeCommand(app, {}); }

}  // namespace binrelay
