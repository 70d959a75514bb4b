// The two commands that look at both sides of a migration.

#include <fmt/core.h>

#include "apply/migrate/compare/cutover/cutover.h"
#include "apply/migrate/compare/cutover/finish.h"
#include "apply/migrate/compare/diff.h"
#include "apply/migrate/compare/missing_objects.h"
#include "apply/migrate/compare/schema_diff.h"
#include "cli/commands/commands.h"
#include "cli/commands/output.h"
#include "cli/commands/progress_bar.h"
#include "cli/config/values.h"

namespace binrelay {
namespace {

Result<Config> LoadBothSides(ConfigArguments arguments) {
  arguments.needs_target = true;
  return LoadConfig(arguments);
}

Result<std::unique_ptr<Sides>> OpenSides(const Config& config, Waiter& waiter) {
  return Sides::Open(waiter, *config.NewMigration(), config.target->options.endpoint,
                     config.NewLog());
}

// Returns how many there are.
Result<std::uint64_t> PrintSchemaDifferences(Sides& sides, bool counts) {
  TRY_ASSIGN(std::vector<std::string> lines, DiffDefinitions(sides));
  TRY_ASSIGN(const MissingObjects missing, FindMissingObjects(sides));
  lines.insert(lines.end(), missing.lacked.begin(), missing.lacked.end());
  for (const std::string& line : lines) PrintLine(counts ? line : "note: " + line);
  for (const std::string& line : missing.impossible) PrintLine("note: " + line);
  if (counts) {
    for (const std::string& line : missing.unseen) PrintLine("note: " + line);
  }
  return lines.size();
}

// Unless they count, neither they nor a server's refusal to show them change the outcome.
Result<std::uint64_t> CompareSchemas(Sides& sides, bool counts) {
  if (counts) return PrintSchemaDifferences(sides, true);
  const Status printed = PrintSchemaDifferences(sides, false).status();
  if (!printed.ok()) PrintLine("note: cannot compare definitions: " + printed.ToString());
  return std::uint64_t{0};
}

Result<DiffSummary> CompareRows(Sides& sides, FixScript* fix) {
  ProgressBar bar;
  const auto report = [&bar](const std::string& line) {
    bar.Erase();
    PrintLine(line);
    if (bar.is_on_terminal()) std::fflush(stdout);
  };
  const auto progress = [&bar](std::uint64_t done, std::uint64_t total) {
    if (bar.is_on_terminal())
      bar.Show(done, total, fmt::format("{} of about {} rows", done, total));
  };
  Result<DiffSummary> summary = Diff(sides, {report, progress, fix});
  bar.Erase();
  return summary;
}

void PrintDiffSummary(const DiffSummary& summary) {
  const std::string unsettled =
      summary.unsettled == 0 ? "" : fmt::format("; rows that kept changing: {}", summary.unsettled);
  PrintLine(fmt::format("tables: {}; rows: {}; differences: {}{}", summary.tables, summary.rows,
                        summary.differences, unsettled));
}

// A password is never printed. An empty one is spelled out, or the environment's would be taken.
WayBackOptions::Server WayBackServer(std::string_view url, const Endpoint& endpoint,
                                     const std::string& password_file, const char* new_file) {
  url = Trim(url);
  const std::size_t at = url.rfind('@');
  const std::size_t colon = std::min(url.find(':', url.find("//")), at);
  const bool is_open = endpoint.password.empty();
  WayBackOptions::Server server{
      fmt::format("{}{}{}", url.substr(0, colon), is_open ? ":" : "", url.substr(at))};
  if (is_open) return server;
  server.must_write_file = password_file.empty() || colon < at;
  server.password_file = server.must_write_file ? new_file : password_file;
  return server;
}

FinishOptions FinishOptionsFor(const Config& config, const CutoverArguments& own,
                               Duration patience) {
  const SourceConfig& first = config.sources.front();
  const TargetConfig& target = *config.target;
  FinishOptions options{patience, own.allows_writable_source};
  for (const SourceConfig& source : config.sources)
    options.system_zones[source.relay.name] = source.time_zone;
  options.way_back = {
      WayBackServer(first.url, first.relay.source, first.password_file, "old-primary.password"),
      WayBackServer(target.url, target.options.endpoint, target.password_file,
                    "new-primary.password")};
  return options;
}

}  // namespace

Status RunDiff(ConfigArguments config_arguments, const DiffArguments& arguments) {
  TRY_ASSIGN(const Config config, LoadBothSides(std::move(config_arguments)));
  Waiter waiter;
  TRY_ASSIGN(const auto sides, OpenSides(config, waiter));
  if (sides->tables().empty())
    return Status::NotFound(
        "there is nothing to compare: no table of a source is both visible to the source's account "
        "and included");
  std::unique_ptr<FixScript> fix;
  if (!arguments.fix.empty()) {
    TRY_ASSIGN(fix, FixScript::Create(arguments.fix, *sides, config.sources.front().time_zone));
  }
  TRY_ASSIGN(DiffSummary summary, CompareRows(*sides, fix.get()));
  if (summary.differences > 0 && !summary.applier_error.ok()) {
    PrintLine("some of these differences may be changes that the applier has not applied yet: " +
              summary.applier_error.ToString());
  }
  if (fix) {
    TRY(fix->Close());
    for (const std::string& note : fix->notes()) PrintLine(note);
  }
  TRY_ASSIGN(const std::uint64_t in_schema, CompareSchemas(*sides, arguments.counts_schema));
  summary.differences += in_schema;
  PrintDiffSummary(summary);
  return summary.differences == 0 ? Status::Ok() : Status(kTargetDiffers, "the target differs");
}

Status RunCutover(ConfigArguments config_arguments, const CutoverArguments& arguments) {
  TRY_ASSIGN(const Duration patience, ParseDuration(arguments.patience));
  TRY_ASSIGN(const Config config, LoadBothSides(std::move(config_arguments)));
  Waiter waiter;
  TRY_ASSIGN(const auto sides, OpenSides(config, waiter));
  Transcript transcript(PrintLine);
  if (arguments.finishes)
    return FinishMigration(*sides, FinishOptionsFor(config, arguments, patience), transcript);
  TRY_ASSIGN(const Sides::Ends ends, sides->ReadEnds());
  TRY(CutOver(*sides, ends, patience, transcript));
  return ListWhatTargetLacks(*sides, transcript);
}

}  // namespace binrelay
