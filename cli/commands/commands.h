#pragma once

// The program's commands. Each prints its result on stdout and returns its error, where
// Code::kInvalid means bad usage or configuration.

#include <optional>
#include <string>
#include <vector>

#include "apply/history/filter_arguments.h"
#include "apply/migrate/dump/dump_format.h"
#include "cli/config/config.h"

namespace binrelay {

struct StatusArguments {
  std::string http{kDefaultHttpAddress};
  bool json = false;
};

// Which stored source a command is about.
struct StoreArguments {
  ConfigArguments config;  // The file, and the flags that say where the store and its keys are.
  std::string name;        // Empty for the only one.
  std::optional<std::uint32_t> epoch;
};

// Exactly one is given.
struct LocateArguments {
  std::optional<std::string> gtid;
  std::optional<std::string> time;
  std::optional<std::string> position;
};

struct ExportArguments {
  std::string out;
  std::vector<std::string> files;  // Empty for all.
};

struct TailArguments {
  std::optional<std::string> start;
  bool follow = false;
  bool has_names = false;
  std::string format = "json";  // Or "sql".
  std::string checkpoint;       // A file. Empty for none.
};

struct FindArguments {
  std::uint64_t min_rows = 0;
  bool json = false;
};

struct LoadArguments {
  std::string dump;
  DumpFormat format;
};

struct DiffArguments {
  bool counts_schema = false;
  std::string fix;  // A file to write. Empty for none.
};

struct CutoverArguments {
  std::string patience = "60s";
  bool finishes = false;
  bool allows_writable_source = false;
};

// Reloads at SIGHUP, and returns after SIGTERM or SIGINT.
Status RunServe(const ConfigArguments& arguments);
Status RunReload(const StoreArguments& store);
Status RunCheck(const ConfigArguments& arguments);
Status RunStatus(const StatusArguments& arguments);
Status RunVerify(const StoreArguments& store);
Status RunLocate(const StoreArguments& store, const LocateArguments& arguments);
Status RunExport(const StoreArguments& store, const ExportArguments& arguments);
Status RunRepair(const ConfigArguments& arguments, const std::string& name);
Status RunImport(const StoreArguments& store, const std::vector<std::string>& files);
Status RunRekey(const StoreArguments& store);
Status RunAcceptHistory(const StoreArguments& store, const std::string& start);
Status RunApply(const StoreArguments& store, const Decision& decision);
// Reads the server if `source` has any flags, and otherwise the store.
Status RunTail(const StoreArguments& store, const ConfigArguments& source,
               const FilterArguments& filter, const TailArguments& arguments);
Status RunFind(const StoreArguments& store, const FilterArguments& filter,
               const FindArguments& arguments);
Status RunLoad(ConfigArguments config_arguments, const LoadArguments& arguments);
Status RunDiff(ConfigArguments config_arguments, const DiffArguments& arguments);
Status RunCutover(ConfigArguments config_arguments, const CutoverArguments& arguments);

}  // namespace binrelay
