#include "cli/commands/undo.h"

#include <fmt/core.h>

#include "apply/history/undo/coverage.h"
#include "apply/history/undo/planner.h"
#include "apply/history/undo/reasons.h"
#include "apply/history/undo/script.h"
#include "apply/history/undo/undo_target.h"
#include "base/wording.h"
#include "cli/commands/output.h"
#include "cli/commands/stored_source.h"
#include "protocol/binlog/control_events.h"
#include "protocol/wire/server_version.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {
namespace {

class UndoPrinter final : public UndoObserver {
 public:
  void OnWarning(std::string_view text) override { PrintWarning(text); }
  void OnConflict(std::string_view outcome, std::string_view subject) override {
    PrintLine(fmt::format("{}: {}", outcome, subject));
  }
};

Result<ChangeFilter> ParseUndoFilter(const FilterArguments& filter) {
  if (!filter.since && !filter.until && !filter.gtids && filter.include.empty() &&
      filter.ops.empty() && filter.where.empty() && filter.exclude.empty()) {
    return Status::Invalid(
        "undo needs a filter, or it would reverse the whole history. Say what to undo with "
        "--gtid, or with --since and --until. `binrelay find` lists the transactions");
  }
  return ChangeFilter::Parse(filter);
}

Result<schema::ServerVersion> VersionOfSource(const StoreView& view) {
  const SegmentHeader& file = *view.live->header;
  TRY_ASSIGN(const FormatDescription format,
             ParseFormatDescription(Event(file.format_description(), true)));
  return schema::ServerVersion{file.epoch.origin.flavor, VersionNumber(format.server_version)};
}

Result<UndoPlan> PlanFromStore(const StoredSource& source, const ChangeFilter& filter,
                               const std::optional<std::string>& gtids,
                               const std::optional<Endpoint>& target, bool overwrites) {
  const auto reader = std::make_shared<StoreReader>(source.folder, 8 * kDefaultFrameBytes);
  const auto view = std::make_shared<const StoreView>(source.view);
  TRY_ASSIGN(const HistorySearch search, HistorySearch::Open(reader, view, filter, source.epoch));
  SchemaHistory schemas(source.folder);
  TRY(schemas.CatchUp(reader, view));
  const StoredHistory history{reader, view, search, schemas, source.folder};
  TRY(CheckCoverage(history, gtids, source.epoch));
  UndoOptions options{.has_target = target.has_value(),
                      .overwrites = overwrites,
                      .cipher = source.folder.cipher(),
                      .log = Log::ToStderr(Log::Level::kWarning)};
  TRY_ASSIGN(options.source, VersionOfSource(*view));
  options.server = options.source;
  if (target) {
    TRY_ASSIGN(options.server, LearnFromTarget(*target, filter, schemas));
  }
  TRY_ASSIGN(UndoPlan plan, PlanUndo(history, options));
  if (const auto warning = WarningOfEarlyStart(history)) plan.warnings.insert(*warning);
  return plan;
}

Status PrintScript(UndoPlan& plan) {
  for (const std::string& warning : plan.warnings) PrintWarning(warning);
  return WriteUndoScript(plan, PrintChecked);
}

Status RunOnTarget(UndoPlan& plan, const Endpoint& target, bool overwrites) {
  UndoPrinter printer;
  TRY_ASSIGN(const UndoCounts counts, RunUndoPlan(plan, target, printer));
  PrintLine(fmt::format("undid {} of {}; {} {} undone already", counts.undone,
                        Counted(plan.size(), "row change"), counts.already_undone,
                        counts.already_undone == 1 ? "was" : "were"));
  if (counts.conflicts == 0) return Status::Ok();
  return Status(
      kUndoConflict,
      fmt::format("left {} unchanged, and committed the rest. {}",
                  Counted(counts.conflicts, "conflicting row"),
                  overwrites ? "In a table without a key, a row that has changed cannot be found"
                             : "To restore conflicting rows too, add --overwrite"));
}

}  // namespace

Status RunUndo(const StoreArguments& store, const FilterArguments& filter,
               const UndoArguments& arguments) {
  TRY_ASSIGN(const ChangeFilter parsed, ParseUndoFilter(filter));
  std::optional<Endpoint> target;
  if (arguments.target) {
    TRY_ASSIGN(target, ReadTargetEndpoint(*arguments.target, arguments.target_password_file));
  }
  PosixFileSystem fs;
  TRY_ASSIGN(const StoredSource source, StoredSource::Open(fs, store));
  TRY_ASSIGN(UndoPlan plan,
             PlanFromStore(source, parsed, filter.gtids, target, arguments.overwrites));
  return target ? RunOnTarget(plan, *target, arguments.overwrites) : PrintScript(plan);
}

}  // namespace binrelay
