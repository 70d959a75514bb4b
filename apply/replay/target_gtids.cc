#include "apply/replay/target_gtids.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "protocol/binlog/gtid_line.h"

namespace binrelay {
namespace {

using DomainPositions = std::map<std::uint32_t, Gtid>;

Result<std::string> GlobalVariable(ServerSession& target, std::string_view name) {
  TRY_ASSIGN(const ResultSet result, target.Query(fmt::format("SELECT @@GLOBAL.{} AS v", name)));
  return result.Text(0, "v");
}

Result<GtidSet> GtidExecuted(ServerSession& target) {
  TRY_ASSIGN(const std::string text, GlobalVariable(target, "gtid_executed"));
  return GtidSet::Parse(text);
}

Result<std::vector<Gtid>> GtidList(ServerSession& target, std::string_view variable) {
  TRY_ASSIGN(const std::string text, GlobalVariable(target, variable));
  std::vector<Gtid> gtids;
  for (const std::string_view item : Split(text, ',')) {
    if (const std::optional<Gtid> gtid = Gtid::Parse(Trim(item))) gtids.push_back(*gtid);
  }
  return gtids;
}

GtidSet AsSet(const DomainPositions& positions) {
  GtidSet set;
  for (const auto& [domain, gtid] : positions) set.Add(gtid);
  return set;
}

Result<GtidSet> MariaDbPosition(ServerSession& target, const ReplayHistory& history, bool is_told) {
  const GtidSet replayed = history.view()->End().gtids;
  const auto is_stored = [&](const Gtid& gtid) {
    return replayed.Contains(gtid) || !history.PastTheEnd(AsSet({{0, gtid}})).empty();
  };
  TRY_ASSIGN(const std::string own_id, GlobalVariable(target, "server_id"));
  TRY_ASSIGN(const std::vector<Gtid> replicated, GtidList(target, "gtid_slave_pos"));
  TRY_ASSIGN(const std::vector<Gtid> logged, GtidList(target, "gtid_binlog_state"));
  DomainPositions positions;
  for (const Gtid& gtid : replicated) {
    if (!is_told || is_stored(gtid)) positions[gtid.origin.domain] = gtid;
  }
  const DomainPositions from_backup = positions;
  for (const Gtid& gtid : logged) {
    // Loading a dump logs GTIDs of the target's own, which look like the source's if ids are equal.
    const bool is_own = std::to_string(gtid.origin.server_id) == own_id;
    if (is_told ? is_own || !is_stored(gtid) : is_own && !is_stored(gtid)) continue;
    Gtid& position = positions[gtid.origin.domain];
    if (gtid.number <= position.number) continue;
    if (is_own && from_backup.contains(gtid.origin.domain)) {
      return Status::Diverged(fmt::format(
          "the target has the source's server_id, so it is unclear whether it is at {}, as "
          "gtid_slave_pos says, or at {}, as its binlog says. Give the right GTID with --start",
          position.ToString(), gtid.ToString()));
    }
    position = gtid;
  }
  return AsSet(positions);
}

Status SetSlavePosition(ServerSession& target, const GtidSet& reached) {
  TRY_ASSIGN(const std::vector<Gtid> earlier, GtidList(target, "gtid_slave_pos"));
  DomainPositions positions;
  for (const Gtid& gtid : earlier) positions[gtid.origin.domain] = gtid;
  for (const Gtid& gtid : reached.Latest()) positions[gtid.origin.domain] = gtid;
  const std::string sql = "SET GLOBAL gtid_slave_pos = " + QuoteString(AsSet(positions).ToString());
  return target.Execute(sql).In(sql);
}

Status AddToGtidPurged(ServerSession& target, const GtidSet& assumed) {
  TRY_ASSIGN(const std::string mode, GlobalVariable(target, "gtid_mode"));
  TRY_ASSIGN(const GtidSet executed, GtidExecuted(target));
  const GtidSet missing = assumed.Minus(executed);
  if (mode == "OFF" || missing.empty()) return Status::Ok();
  const std::string sql = "SET GLOBAL gtid_purged = " + QuoteString("+" + OnOneLine(missing));
  return target.Execute(sql).In(sql);
}

std::uint64_t NumberIn(std::uint32_t domain, const GtidSet& gtids) {
  return gtids.Latest(domain).value_or(Gtid()).number;
}

// The first of a domain's GTIDs with a number above `reached`.
Result<std::optional<Gtid>> NextInDomain(const StoreFolder& folder, const StoreView& view,
                                         std::uint32_t domain, std::uint64_t reached) {
  StoreReader reader(folder, kDefaultFrameBytes);
  const auto is_past = [=](const TransactionSummary& all) {
    return NumberIn(domain, all.gtids) > reached;
  };
  TRY_ASSIGN(const Boundary next, SeekTransaction(reader, view, view.NewestLineage(), is_past));
  return next.transaction ? next.transaction->gtid : std::nullopt;
}

// Where the target is once it has all before `start`.
GtidSet PositionAt(const StreamStart& start) {
  DomainPositions positions;
  for (const Gtid& gtid : start.before.gtids.Latest()) positions[gtid.origin.domain] = gtid;
  for (const Gtid& gtid : start.had.Latest()) {
    Gtid& position = positions[gtid.origin.domain];
    if (gtid.number > position.number) position = gtid;
  }
  return AsSet(positions);
}

}  // namespace

Result<GtidSet> ReadTargetGtids(ServerSession& target, const ReplayHistory& history, bool is_told) {
  if (history.flavor() == Flavor::kMySql) return GtidExecuted(target);
  return MariaDbPosition(target, history, is_told);
}

Status CheckStrictOrder(ServerSession& target, const ServerFacts& facts, const StoreFolder& folder,
                        const ReplayHistory& history, const StreamStart& start) {
  if (facts.Get("gtid_strict_mode") != "ON") return Status::Ok();
  const GtidSet position = PositionAt(start);
  TRY_ASSIGN(const std::vector<Gtid> logged, GtidList(target, "gtid_binlog_pos"));
  for (const Gtid& last : logged) {
    const std::uint32_t domain = last.origin.domain;
    const std::uint64_t reached = NumberIn(domain, position);
    if (last.number <= reached) continue;
    TRY_ASSIGN(const std::optional<Gtid> next,
               NextInDomain(folder, *history.view(), domain, reached));
    if (!next || next->number > last.number) continue;
    return Status::Diverged(fmt::format(
        "the target has logged GTIDs of its own up to {}, which happens when a dump is loaded. "
        "Under gtid_strict_mode it would therefore refuse {}. Load the dump with sql_log_bin = 0, "
        "or drop the target's binlogs: RESET MASTER; SET GLOBAL gtid_slave_pos = '{}'",
        last.ToString(), next->ToString(), position.ToString()));
  }
  return Status::Ok();
}

Status RecordTargetGtids(ServerSession& target, const ReplayHistory& history,
                         const GtidSet& assumed) {
  if (history.flavor() == Flavor::kMySql) return AddToGtidPurged(target, assumed);
  return SetSlavePosition(target, history.view()->End().gtids);
}

}  // namespace binrelay
