#include "apply/replay/replay_target.h"

#include <fmt/core.h>

#include "apply/schema/server_version.h"
#include "base/text.h"
#include "protocol/binlog/control_events.h"

namespace binrelay {
namespace {

Status CheckIsOfSameKind(const ServerFacts& target, const Segment& newest) {
  constexpr unsigned kMajor = 10'000;
  TRY_ASSIGN(const FormatDescription format,
             ParseFormatDescription(Event(newest.header->format_description(), true)));
  const auto from = schema::ServerVersion::Parse(format.server_version);
  const auto to = schema::ServerVersion::Parse(target.Get("version"));
  const bool is_older = !from.is_mariadb() && to.number / kMajor < from.number / kMajor;
  if (!Contains(target.Get("version"), "TiDB") && from.flavor == to.flavor && !is_older) {
    return Status::Ok();
  }
  return Status::Diverged(
      fmt::format("the target is {}, which cannot run the binlog events of {}. To apply them to "
                  "another kind of server, use binrelay serve --target URL --until WHEN",
                  target.Get("version"), format.server_version));
}

// A restored replica may start by itself, and fetch the very transaction that must not run. One
// that is still connecting may yet, and either thread alone can do its half.
Status CheckIsNotReplicating(ServerSession& target, const ServerFacts& facts) {
  const bool is_new = schema::ServerVersion::Parse(facts.Get("version")).IsMySql(80022);
  const std::string noun = is_new ? "REPLICA" : "SLAVE";
  TRY_ASSIGN(
      const ResultSet channels,
      target.Query(facts.is_mariadb() ? "SHOW ALL SLAVES STATUS" : "SHOW " + noun + " STATUS"));
  const std::string prefix = is_new ? "Replica" : "Slave";
  for (std::size_t row = 0; row < channels.rows.size(); ++row) {
    if (channels.Text(row, prefix + "_IO_Running") != "No" ||
        channels.Text(row, prefix + "_SQL_Running") != "No") {
      return Status::Diverged(
          fmt::format("the target is replicating. Run STOP {} on it first", noun));
    }
  }
  return Status::Ok();
}

// Row events grow by a third in a BINLOG statement, so the source's own limit is too low. A session
// keeps the limit that it began with, so the server's is raised only for the login.
Result<std::unique_ptr<ScriptRunner>> OpenWithLargePackets(Waiter& waiter, const Endpoint& endpoint,
                                                           const ReplayTarget& target) {
  const auto set_limit = [&target](std::string_view bytes) {
    return target.control->Execute(fmt::format("SET GLOBAL max_allowed_packet = {}", bytes));
  };
  const bool is_raised = set_limit("1073741824").ok();
  Result<std::unique_ptr<ScriptRunner>> runner = ScriptRunner::Open(waiter, endpoint);
  if (is_raised) TRY(set_limit(target.facts.Get("max_allowed_packet")));
  return runner;
}

// The session of a replay that was killed lives until it has run what it was sent.
Status AwaitEarlierReplay(ScriptRunner& runner) {
  TRY_ASSIGN(const ResultSet lock,
             runner.RunAlone("SELECT GET_LOCK('binrelay.replay', 30) AS got"));
  if (lock.Text(0, "got") == "1") return Status::Ok();
  return Status::Diverged(
      "another replay is running on the target, or a replay that was killed is still finishing its "
      "last statement. SELECT IS_USED_LOCK('binrelay.replay') shows its connection id");
}

Status PrepareSession(ScriptRunner& runner, const ServerFacts& facts) {
  const bool has_new_name = facts.variables.contains("pseudo_replica_mode");
  // The first lets go of an XA transaction once it is prepared, as a replica does.
  const SessionSettings settings = {
      {has_new_name ? "pseudo_replica_mode" : "pseudo_slave_mode", "ON"},
      {"autocommit", "ON"},
      {"completion_type", "NO_CHAIN"},
      {"max_statement_time", "0"},
      {"sql_generate_invisible_primary_key", "OFF"},
      {"sql_safe_updates", "OFF"},
      {"wait_timeout", "86400"}};
  return runner.RunAlone(SetStatement(settings, facts)).status();
}

}  // namespace

Result<ReplayTarget> ReplayTarget::Open(Waiter& waiter, const Endpoint& endpoint,
                                        const ReplayHistory& history, bool is_told) {
  ReplayTarget target;
  TRY_ASSIGN(target.control, ServerSession::Open(waiter, endpoint));
  TRY_ASSIGN(target.facts, ServerFacts::Read(*target.control));
  TRY(CheckIsOfSameKind(target.facts, *history.view()->live));
  if (!is_told && !target.keeps_gtids()) {
    return Status::Diverged(
        fmt::format("the target has {} = OFF, so it has no GTIDs that say where to start. Turn "
                    "that setting on, or give the backup's position with --start",
                    target.facts.is_mariadb() ? "log_bin" : "gtid_mode"));
  }
  TRY(CheckIsNotReplicating(*target.control, target.facts));
  TRY_ASSIGN(target.runner, OpenWithLargePackets(waiter, endpoint, target));
  TRY(AwaitEarlierReplay(*target.runner));
  TRY(PrepareSession(*target.runner, target.facts));
  return target;
}

bool ReplayTarget::keeps_gtids() const {
  return facts.Get(facts.is_mariadb() ? "log_bin" : "gtid_mode") != "OFF";
}

Result<bool> ReplayTarget::RunsEvents() const {
  if (facts.Get("event_scheduler") != "ON") return false;
  TRY_ASSIGN(
      const ResultSet events,
      control->Query("SELECT 1 FROM information_schema.events WHERE status = 'ENABLED' LIMIT 1"));
  return !events.rows.empty();
}

}  // namespace binrelay
