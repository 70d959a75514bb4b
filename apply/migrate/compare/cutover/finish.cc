#include "apply/migrate/compare/cutover/finish.h"

#include <fmt/core.h>

#include "apply/migrate/compare/accounts/accounts.h"
#include "apply/migrate/compare/cutover/cutover.h"
#include "apply/migrate/programs/account_name.h"

namespace binrelay {
namespace {

Status CheckIsReadOnly(const Sides::Source& source) {
  const std::string_view setting = source.facts.Get("read_only");
  if (setting != "OFF" && setting != "0") return Status::Ok();
  return {
      kSourceWritable,
      fmt::format(
          "the source {} is not read-only, and its later commits would never reach the target. Run "
          "there: SET GLOBAL {}read_only = ON. To skip this check, give --allow-writable-source",
          source.name, source.facts.is_mariadb() ? "" : "super_")};
}

// As --start takes it. Empty if the target writes no binlog. TiDB's position is its timestamp.
Result<std::string> ReadTargetsBinlogEnd(Target& target) {
  const DdlTraits& traits = target.dialect().ddl_traits();
  if (target.facts().Get("log_bin") != "ON" && !traits.is_tidb) return std::string();
  ServerSession& session = target.control();
  const bool has_new_wording = traits.version.IsMySql(80200) && !traits.is_tidb;
  const Result<ResultSet> end =
      session.Query(has_new_wording ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS");
  if (end.ok()) return end->Text(0, "File") + ":" + end->Text(0, "Position");
  if (!IsAccessDenied(end.status())) return end.status();
  // The GTIDs need no privilege, but a set may be longer than the applier's state can hold.
  constexpr std::size_t kLongest = 640;
  if (traits.is_mariadb() || target.facts().Get("gtid_mode") == "ON") {
    TRY_ASSIGN(
        const ResultSet shown,
        session.Query(fmt::format("SELECT REPLACE(@@GLOBAL.{}, '\\n', '') AS gtids",
                                  traits.is_mariadb() ? "gtid_binlog_pos" : "gtid_executed")));
    if (std::string gtids = shown.Text(0, "gtids"); gtids.size() <= kLongest) return gtids;
  }
  TRY_ASSIGN(const AccountName own, ReadCurrentAccount(session));
  return end.status()
      .In("reading the target's binlog position, where a way back would start")
      .Then("Run on the target: GRANT REPLICATION CLIENT ON *.* TO " + own.Sql());
}

// DDL does not name the checkpoint's owner, so only its lock shows that an applier has none
// running.
Status AwaitAppliersLock(Target& target, const std::string& name) {
  constexpr Duration kLongest = std::chrono::seconds(8), kPause = std::chrono::milliseconds(100);
  Waiter& waiter = target.waiter();
  for (const Instant start = waiter.loop().Now(); waiter.loop().Now() - start < kLongest;) {
    TRY_ASSIGN(const LockOutcome lock, target.Lock(name));
    if (lock.is_taken) break;
    TRY(waiter.Until([] { return false; }, waiter.loop().Now() + kPause));
  }
  return Status::Ok();
}

// Both steps can be repeated, and the first keeps the place that it was first given.
Status EndApplier(Target& target, const std::string& name, const std::string& finished_at) {
  Checkpoint checkpoint(target, name);
  TRY(checkpoint.Peek());
  const ApplierState finished{ApplierState::Phase::kFinished, finished_at};
  TRY(finished.Write(target.control(), checkpoint));
  return checkpoint.FenceOutOwner();
}

// A source can commit between the last look at it and the end of its applier.
Status ReportLateCommits(Sides& sides, const Sides::Ends& ended, Transcript& transcript) {
  TRY_ASSIGN(const Sides::Ends ends, sides.ReadEnds());
  for (const auto& [name, before] : ended) {
    TRY_ASSIGN(const std::optional<Progress> progress, Checkpoint(sides.target(), name).Peek());
    const Bookmark& mark = progress ? progress->mark : before;
    TRY_ASSIGN(const bool is_covered, sides.Covers(name, mark, ends.at(name)));
    if (is_covered) continue;
    transcript.Fault(
        fmt::format("the source {} is now at {}, but the target has its transactions only up "
                    "to {}. binrelay diff shows what is missing",
                    name, ends.at(name).position.ToString(), mark.position.ToString()));
  }
  return Status::Ok();
}

Status EndAppliers(Sides& sides, const FinishOptions& options, Transcript& transcript) {
  TRY_ASSIGN(Sides::Ends running, sides.ReadEnds());
  for (const Sides::Source& source : sides.sources()) {
    TRY_ASSIGN(const ApplierState state, sides.ReadApplierState(source.name));
    if (state.phase == ApplierState::Phase::kFinished) {
      running.erase(source.name);
    } else if (!options.allows_writable_source) {
      TRY(CheckIsReadOnly(source));
    }
  }
  if (!running.empty()) TRY(CutOver(sides, running, options.patience, transcript));
  TRY_ASSIGN(const std::string finished_at, ReadTargetsBinlogEnd(sides.target()));
  for (const Sides::Source& source : sides.sources()) {
    TRY(EndApplier(sides.target(), source.name, finished_at));
    transcript.Say(fmt::format("the applier of {} is finished", source.name));
  }
  if (!sides.target().dialect().ddl_traits().is_tidb) {
    for (const auto& [name, end] : running) TRY(AwaitAppliersLock(sides.target(), name));
  }
  return ReportLateCommits(sides, running, transcript);
}

}  // namespace

Status FinishMigration(Sides& sides, const FinishOptions& options, Transcript& transcript) {
  TRY(EndAppliers(sides, options, transcript));
  TRY(InstallProgramsAndViews(sides, options.system_zones, transcript));
  if (sides.target().facts().Get("read_only") == "ON")
    transcript.Say("the target is read-only. Run there: SET GLOBAL read_only = OFF");
  TRY(PrintAccountStatements(sides, transcript));
  TRY(PrintWayBack(sides, options.way_back, transcript));
  if (transcript.faults() == 0) return Status::Ok();
  return {kNotAllInstalled,
          fmt::format("the applier is finished, but the target is not complete; faults: {}. Fix "
                      "the faults listed above, and run cutover --finish again",
                      transcript.faults())};
}

}  // namespace binrelay
