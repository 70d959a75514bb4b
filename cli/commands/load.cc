#include "apply/migrate/import/load.h"

#include <fmt/core.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/commands/output.h"

namespace binrelay {
namespace {

// On a terminal one line that is drawn again, and elsewhere a line for each tenth.
class ProgressBar {
 public:
  ~ProgressBar() {
    if (is_terminal_ && shown_) std::fputs("\n", stderr);
  }

  void Show(std::uint64_t done, std::uint64_t total) {
    constexpr std::uint64_t kWidth = 40;
    const std::uint64_t percent = total == 0 ? 100 : done * 100 / total;
    if (std::exchange(shown_, percent / 10) == percent / 10 && !is_terminal_) return;
    const std::string line = fmt::format(
        "{}[{:<{}}] {:3}%  {:.1f} of {:.1f} MB{}", is_terminal_ ? "\r" : "",
        std::string(percent * kWidth / 100, '#'), kWidth, percent, static_cast<double>(done) / 1e6,
        static_cast<double>(total) / 1e6, is_terminal_ ? "" : "\n");
    std::fputs(line.c_str(), stderr);
  }

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) == 1;
  std::optional<std::uint64_t> shown_;
};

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
        "the configuration has several sources; say whose dump it is with --name");
  }
  std::optional<ProgressBar> bar(std::in_place);
  const LoadOptions options{
      arguments.dump, arguments.format, config.ApplierOptionsFor(config.sources.front()),
      [&bar](std::uint64_t done, std::uint64_t total) { bar->Show(done, total); }};
  TRY_ASSIGN(const std::string place,
             LoadDump(options, *NewMigration(config, config_arguments), config.NewLog()));
  bar.reset();
  PrintLine(fmt::format("the dump is loaded; the applier '{}' goes on from {}",
                        options.applier.name, place));
  return Status::Ok();
}

}  // namespace binrelay
