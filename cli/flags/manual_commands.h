#pragma once

// The commands that print what the parser knows: completions and the man page.

#include "cli/flags/shared_flags.h"
#include "cli/manual/command_doc.h"

namespace binrelay {

void AddCompletions(CLI::App& app, Parsed& parsed);
void AddManual(CLI::App& app, Parsed& parsed);

CommandDoc DescribeApp(const CLI::App& app);

}  // namespace binrelay
