#include "apply/migrate/dump/load.h"

#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/commands/output.h"
#include "cli/commands/progress_bar.h"

namespace binrelay {
namespace {

// A load needs no source, but asks one that it is given for its time zone.
std::unique_ptr<Migration> NewMigration(const Config& config, ConfigArguments arguments) {
  if (config.sources.front().url.empty()) return config.NewMigration();
  arguments.needs_source_url = true;
  const Result<Config> with_source = LoadConfig(arguments);
  return (with_source.ok() ? *with_source : config).NewMigration();
}

}  // namespace

Status RunLoad(ConfigArguments config_arguments, const LoadArguments& arguments) {
  config_arguments.needs_target = true;
  config_arguments.needs_source_url = false;
  TRY_ASSIGN(const Config config, LoadConfig(config_arguments));
  if (config.sources.size() > 1) {
    return Status::Invalid(
        "the configuration has several sources; say which one was dumped with --name");
  }
  std::optional<ProgressBar> bar;
  std::string shown_stage;
  const LoadOptions options{
      arguments.dump, arguments.format, config.ApplierOptionsFor(config.sources.front()),
      [&](std::string_view stage, std::uint64_t done, std::uint64_t total) {
        if (std::exchange(shown_stage, stage) != stage) bar.emplace();
        bar->Show(done, total,
                  fmt::format("{:.1f} of {:.1f} MB {}", static_cast<double>(done) / 1e6,
                              static_cast<double>(total) / 1e6, stage));
      }};
  TRY_ASSIGN(const std::string place,
             LoadDump(options, *NewMigration(config, config_arguments), config.NewLog()));
  bar.reset();
  PrintLine(fmt::format("the dump is loaded; the applier '{}' goes on from {}",
                        options.applier.name, place));
  return Status::Ok();
}

}  // namespace binrelay
