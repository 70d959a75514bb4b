// The two commands that look at both sides of a migration.

#include <fmt/core.h>

#include "apply/migrate/compare/cutover.h"
#include "apply/migrate/compare/diff.h"
#include "cli/commands/commands.h"
#include "cli/commands/output.h"
#include "cli/config/values.h"

namespace binrelay {
namespace {

Result<std::unique_ptr<Sides>> OpenSides(ConfigArguments arguments, Waiter& waiter) {
  arguments.needs_target = true;
  TRY_ASSIGN(const Config config, LoadConfig(arguments));
  return Sides::Open(waiter, *config.NewMigration(), config.target->options.endpoint,
                     config.NewLog());
}

}  // namespace

Status RunDiff(ConfigArguments arguments, const DiffArguments& /*own*/) {
  Waiter waiter;
  TRY_ASSIGN(const auto sides, OpenSides(std::move(arguments), waiter));
  TRY_ASSIGN(const DiffSummary summary, Diff(*sides, PrintLine));
  if (summary.tables == 0)
    return Status::NotFound("no table of a source is both visible and included");
  if (summary.differences > 0 && !summary.applier_error.ok()) {
    PrintLine("some of these may only be on their way: " + summary.applier_error.ToString());
  }
  const std::string unsettled =
      summary.unsettled == 0 ? "" : fmt::format("; rows that kept changing: {}", summary.unsettled);
  PrintLine(fmt::format("tables: {}; rows: {}; differences: {}{}", summary.tables, summary.rows,
                        summary.differences, unsettled));
  return summary.differences == 0 ? Status::Ok() : Status(kTargetDiffers, "the target differs");
}

Status RunCutover(ConfigArguments arguments, const CutoverArguments& own) {
  TRY_ASSIGN(const Duration longest, ParseDuration(own.patience));
  Waiter waiter;
  TRY_ASSIGN(const auto sides, OpenSides(std::move(arguments), waiter));
  return CutOver(*sides, longest, PrintLine);
}

}  // namespace binrelay
