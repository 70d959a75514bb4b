#include "cli/flags/shared_flags.h"

#include <algorithm>

#include "cli/config/sections.h"

namespace binrelay {
namespace {

CLI::Option* AddSettingFlag(CLI::App& command, const Setting& setting, ConfigArguments& config) {
  const std::string flag(setting.flag());
  const auto keep = [&config, flag](const CLI::results_t& values) {
    config.flags.push_back({flag, values});
    return true;
  };
  const std::string help(setting.help);
  if (setting.form == Setting::Form::kSwitch) {
    return command.add_flag_function(
        flag, [keep](std::int64_t on) { keep({on > 0 ? "true" : "false"}); }, help);
  }
  CLI::Option* const option = command.add_option(flag, keep, help);
  if (setting.form == Setting::Form::kList)
    option->take_all()->description(help + "; may be repeated");
  return option->type_name(std::string(setting.usage.substr(flag.size() + 1)));
}

}  // namespace

CLI::App& AddCommand(CLI::App& app, Parsed& parsed, const std::string& name,
                     const std::string& help, Status (*run)(const Parsed&)) {
  return *app.add_subcommand(name, help)->footer("")->callback([&parsed, run] {
    parsed.run = run;
  });
}

CLI::Option* AddConfigFileFlag(CLI::App& command, ConfigArguments& config) {
  return command
      .add_option(
          "--config", config.file,
          "The configuration file (default: $BINRELAY_CONFIG); variables and flags override it")
      ->type_name("FILE");
}

void AddSettingFlags(CLI::App& command, ConfigArguments& config,
                     const std::vector<std::string_view>& flags) {
  for (const ConfigKey& key : ConfigKeys()) {
    const Setting& setting = key.setting;
    const bool is_wanted = flags.empty() || std::ranges::count(flags, setting.flag()) > 0;
    if (!is_wanted || setting.usage.empty()) continue;
    CLI::Option* const option = AddSettingFlag(command, setting, config);
    if (flags.empty() && !key.section->name.empty())
      option->group("Options for the " + std::string(key.section->name));
  }
}

void AddConfigFlags(CLI::App& command, ConfigArguments& config,
                    const std::vector<std::string_view>& flags) {
  AddConfigFileFlag(command, config);
  AddSettingFlags(command, config, flags);
}

void AddFlagsOfBothSides(CLI::App& command, ConfigArguments& config) {
  AddConfigFlags(command, config,
                 {"--source", "--password-file", "--name", "--target", "--target-password-file",
                  "--include", "--exclude"});
}

void AddNameFlag(CLI::App& command, StoreArguments& store) {
  command.add_option("--name", store.name, "The name of the source, if there are several")
      ->type_name("NAME");
}

void AddStoreFlags(CLI::App& command, StoreArguments& store) {
  AddConfigFlags(command, store.config, {"--data-dir", "--key-file"});
  AddNameFlag(command, store);
}

void AddArchiveFlags(CLI::App& command, ConfigArguments& config) {
  AddSettingFlags(
      command, config,
      {"--archive", "--archive-endpoint", "--archive-address-style", "--archive-use-role"});
}

void AddHistoryFlags(CLI::App& command, StoreArguments& store) {
  AddStoreFlags(command, store);
  AddArchiveFlags(command, store.config);
  command.get_option("--archive")
      ->description("The archive's URL; without --data-dir, only the archive is read");
}

void AddEpochFlag(CLI::App& command, StoreArguments& store) {
  command
      .add_option("--epoch", store.epoch,
                  "The epoch to read, if the source has changed, as after a failover")
      ->type_name("N");
}

}  // namespace binrelay
