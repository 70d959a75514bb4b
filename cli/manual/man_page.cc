#include "cli/manual/man_page.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/version.h"
#include "cli/config/environment.h"

namespace binrelay {
namespace {

constexpr std::string_view kManConfiguration = R"roff(.SH CONFIGURATION
A setting can come from a flag, an environment variable or a TOML file.
A flag overrides a variable, and a variable overrides the file.
Each key below is followed by its variable, and by its flag if it has one.
.PP
A heading in double brackets may be repeated.
If it is, a variable needs the number of its table, counted from 1, as in
.BR BINRELAY_SOURCE_2_URL .
In a variable, the items of a list are separated by commas.
An empty variable counts as not set, and a variable that names no key is ignored.
.PP
Write a size such as 512MiB or 10GB, and a duration such as 500ms, 10s or 7d.
)roff";

constexpr std::string_view kManEnd = R"roff(.SH ENVIRONMENT
These are read in addition to the variables of the keys above.
.TP
.B BINRELAY_CONFIG
The configuration file, if \-\-config is not given.
.TP
.BR BINRELAY_SOURCE_PASSWORD ", " BINRELAY_TARGET_PASSWORD
The password of the sources or of the target, if neither the URL nor a password file gives one.
A numbered variable, such as BINRELAY_SOURCE_2_PASSWORD, gives one source a password of its own.
.SH EXIT STATUS
.TP
.B 0
The command succeeded.
.TP
.B 1
The work failed, or a check found a fault.
.TP
.B 2
The usage or the configuration is wrong.
.SH FILES
.TP
.I /etc/binrelay/binrelay.toml
The configuration that the systemd service passes to \-\-config.
.SH SEE ALSO
.BR mysqlbinlog (1)
.PP
The full manual is installed with the program, usually in
.IR /usr/share/doc/binrelay .
)roff";

// So that flags and quotes can be copied from the page, and no line is taken for a request.
std::string Roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    if (c == '\\') {
      escaped += "\\e";
    } else if (c == '-') {
      escaped += "\\-";
    } else if (c == '\'') {
      escaped += "\\(aq";
    } else {
      escaped += c == '\n' ? ' ' : c;
    }
  }
  return escaped;
}

std::string ManUsage(const FlagDoc& flag) {
  const std::string value = fmt::format("\\fI{}\\fR", Roff(flag.value));
  if (flag.name.empty()) return value + (flag.repeats ? "..." : "");
  return fmt::format("\\fB{}\\fR{}", Roff(flag.name), flag.value.empty() ? "" : " " + value);
}

std::string ManEntry(const FlagDoc& flag) {
  return fmt::format(".TP\n{}\n{}.\n", ManUsage(flag), Roff(flag.help));
}

std::string ManSynopsis(const CommandDoc& command) {
  std::string synopsis = fmt::format("\\fB{}\\fR", Roff(command.path));
  if (!command.subcommands.empty()) synopsis += " \\fICOMMAND\\fR";
  for (const FlagDoc& flag : command.flags) {
    if (flag.is_required) synopsis += " " + ManUsage(flag);
  }
  synopsis += " [\\fIOPTIONS\\fR]";
  for (const FlagDoc& argument : command.positionals) {
    synopsis += argument.is_required ? " " + ManUsage(argument) : " [" + ManUsage(argument) + "]";
  }
  return synopsis;
}

// A flag that `parent` has is described there.
std::string ManCommand(const CommandDoc& command, const CommandDoc& parent) {
  std::string text = fmt::format(".SS {}\n{}\n.PP\n{}.\n", Roff(command.path), ManSynopsis(command),
                                 Roff(command.summary));
  if (!command.details.empty()) text += Roff(command.details) + "\n";
  for (const FlagDoc& argument : command.positionals) text += ManEntry(argument);
  for (const FlagDoc& flag : command.flags) {
    if (std::ranges::count(parent.flags, flag.name, &FlagDoc::name) == 0) text += ManEntry(flag);
  }
  for (const CommandDoc& subcommand : command.subcommands) text += ManCommand(subcommand, command);
  return text;
}

std::string ManKeys(const ConfigSection& section) {
  std::string text =
      fmt::format(".SS {}\n", section.name.empty() ? "Top level" : section.Heading());
  for (const ConfigKey& key : ConfigKeys()) {
    if (key.section != &section) continue;
    const Setting& setting = key.setting;
    text += fmt::format(".TP\n\\fB{}\\fR, {}{}{}\n{}.{}\n", setting.key, VariableOf(key),
                        setting.usage.empty() ? "" : ", ", Roff(setting.usage), Roff(setting.help),
                        setting.form == Setting::Form::kList ? " This is a list." : "");
  }
  return text;
}

}  // namespace

std::string ManPage(const CommandDoc& program) {
  std::string page = fmt::format(
      ".TH BINRELAY 1 \"\" \"binrelay {}\" \"User Commands\"\n.nh\n.ad l\n"
      ".SH NAME\nbinrelay \\- {}\n.SH SYNOPSIS\n{}\n.SH DESCRIPTION\n{}\n",
      Version(), Roff(program.summary), ManSynopsis(program), Roff(program.details));
  for (const FlagDoc& flag : program.flags) page += ManEntry(flag);
  page += ".SH COMMANDS\n";
  for (const CommandDoc& command : program.subcommands) page += ManCommand(command, program);
  page += kManConfiguration;
  for (const ConfigSection& section : ConfigSections()) page += ManKeys(section);
  return page.append(kManEnd);
}

}  // namespace binrelay
