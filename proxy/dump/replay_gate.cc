#include "proxy/dump/replay_gate.h"

#include <fmt/core.h>

#include "base/wording.h"
#include "protocol/binlog/gtid_line.h"

namespace binrelay {
namespace {

std::string EmptiedKey(const DumpParameters& replica, const Gtid& gtid) {
  return fmt::format("{} {} {}", gtid.ToString(), replica.request.server_id, replica.uuid);
}

}  // namespace

Result<DumpStart> ReplayGate::Admit(const StartQuery& query) const {
  const DumpParameters& replica = query.params;
  const DumpRequest& request = replica.request;
  if (request.gtids) {
    const GtidSet past = history_.PastTheEnd(*request.gtids);
    if (!past.empty()) return PastTheEnd("it has " + Abbreviate(OnOneLine(past)));
    TRY(CheckLacks(replica, history_.SkippedAmong(*request.gtids)));
  } else if (history_.hides_epochs() && !request.from.file.empty() &&
             !query.assumes_newest_epoch()) {
    return DumpParameters::Refusal(
        fmt::format("The position {} is ambiguous: the source changed later, and the new source's "
                    "binlog files may have the same names. Connect by GTID. {}",
                    request.from.ToString(), query.AssumeEpochAdvice()));
  }
  TRY_ASSIGN(std::optional<DumpStart> start, FindDumpStart(query));
  if (!start) {
    return PastTheEnd(request.gtids
                          ? "it has " +
                                Abbreviate(OnOneLine(request.gtids->Minus(query.view->End().gtids)))
                          : "it is at " + request.from.ToString());
  }
  if (!request.gtids) TRY(CheckLacks(replica, history_.SkippedBefore(start->place)));
  TRY(CheckServerId(replica, start->place));
  return *std::move(start);
}

void ReplayGate::NoteEmptied(const DumpParameters& replica, const Gtid& gtid) {
  const std::lock_guard lock(mutex_);
  emptied_.insert(EmptiedKey(replica, gtid));
}

Status ReplayGate::CheckLacks(const DumpParameters& replica,
                              const std::vector<Gtid>& skipped) const {
  const std::lock_guard lock(mutex_);
  for (const Gtid& gtid : skipped) {
    if (emptied_.contains(EmptiedKey(replica, gtid))) continue;
    return DumpParameters::Refusal(
        fmt::format("The replica already has {}, which this replay is to skip. Restore an older "
                    "backup. If the replica got that GTID as an empty transaction from an earlier "
                    "replay, remove the GTID from --skip",
                    gtid.ToString()));
  }
  return Status::Ok();
}

// A backup is often restored with the configuration of the server that it was made of.
Status ReplayGate::CheckServerId(const DumpParameters& replica, Place start) const {
  const bool is_server = !replica.uuid.empty() || replica.heartbeat != Duration(0);
  const StoreView& view = *history_.view();
  if (!is_server || start == view.EndPlace()) return Status::Ok();
  for (std::size_t i = *view.IndexOf(start.segment); i < view.size(); ++i) {
    if (view[i]->epoch().origin.server_id != replica.request.server_id) continue;
    return DumpParameters::Refusal(fmt::format(
        "The replica has the server_id {} of the server that wrote {}, so it would ignore those "
        "events as its own. Give the replica another id with SET GLOBAL server_id, and start "
        "replication again",
        replica.request.server_id, view[i]->name()));
  }
  return Status::Ok();
}

Status ReplayGate::PastTheEnd(std::string_view evidence) const {
  return DumpParameters::Refusal(
      fmt::format("The replica is already past {}, where this replay ends: {}. Restore an older "
                  "backup",
                  history_.view()->End().position.ToString(), evidence));
}

}  // namespace binrelay
