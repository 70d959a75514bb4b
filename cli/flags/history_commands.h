#pragma once

// The flags of the commands that read changes, and share their filters.

#include "cli/flags/shared_flags.h"

namespace binrelay {

void AddTail(CLI::App& app, Parsed& parsed);
void AddFind(CLI::App& app, Parsed& parsed);
void AddUndo(CLI::App& app, Parsed& parsed);

}  // namespace binrelay
