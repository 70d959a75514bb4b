#pragma once

// Where the command line's arguments go, and the flags that several commands take.

#include <CLI/CLI.hpp>

#include "cli/commands/commands.h"
#include "cli/commands/replay.h"
#include "cli/commands/undo.h"

namespace binrelay {

// Only one command is parsed, so they can share where their arguments go.
struct Parsed {
  ConfigArguments config;
  StatusArguments status;
  StoreArguments store;
  LocateArguments locate;
  ExportArguments to_export;
  FilterArguments filter;
  TailArguments tail;
  FindArguments find;
  UndoArguments undo;
  LoadArguments load;
  DiffArguments diff;
  CutoverArguments cutover;
  ReplayArguments replay;
  std::vector<std::string> files;
  std::string start;
  std::string shell;
  Decision decision;
  Status (*run)(const Parsed&) = nullptr;
};

CLI::App& AddCommand(CLI::App& app, Parsed& parsed, const std::string& name,
                     const std::string& help, Status (*run)(const Parsed&));

CLI::Option* AddConfigFileFlag(CLI::App& command, ConfigArguments& config);
// With no `flags`, every setting that has a flag.
void AddSettingFlags(CLI::App& command, ConfigArguments& config,
                     const std::vector<std::string_view>& flags);
// The same, and --config.
void AddConfigFlags(CLI::App& command, ConfigArguments& config,
                    const std::vector<std::string_view>& flags = {});
void AddFlagsOfBothSides(CLI::App& command, ConfigArguments& config);
void AddArchiveFlags(CLI::App& command, ConfigArguments& config);

void AddNameFlag(CLI::App& command, StoreArguments& store);
void AddEpochFlag(CLI::App& command, StoreArguments& store);
void AddStoreFlags(CLI::App& command, StoreArguments& store);
// For a command that only reads, and so can do with the archive alone.
void AddHistoryFlags(CLI::App& command, StoreArguments& store);

}  // namespace binrelay
