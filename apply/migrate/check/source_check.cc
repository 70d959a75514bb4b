#include "apply/migrate/check/source_check.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/wording.h"
#include "protocol/wire/commands.h"
#include "protocol/wire/dump.h"
#include "protocol/wire/server_errors.h"

namespace binrelay {
namespace {

bool IsDenial(const Status& error) {
  return error.server_errno() == er::kPrivilegeNeeded || error.server_errno() == er::kAccessDenied;
}

// Asks for a file that is not there: any answer but a denial shows the right to replicate.
Task<Status> TryDump(Runtime runtime, Endpoint endpoint) {
  const SessionOptions defaults;
  CO_TRY_ASSIGN(const auto connection, co_await Connection::Open(runtime, endpoint, defaults));
  DumpRequest request;
  request.flags = dump_flag::kNonBlocking;
  request.from.file = "binrelay-check";
  const Result<ResultSet> reply = co_await connection->Request(EncodeDumpRequest(request));
  co_return reply.status();
}

class SourceCheck {
 public:
  SourceCheck(ExaminedSource& source, const SourceUse& use) : source_(source), use_(use) {}

  Result<Findings> Run(Waiter& waiter) {
    if (Get("log_bin") != "ON") {
      return Findings{
          Fault("the source writes no binlog",
                {"-- Restart the source with log_bin = binlog and a server_id in my.cnf."})};
    }
    TRY(CheckRights(waiter));
    CheckGtids();
    CheckDurability();
    CheckRetention();
    TRY(CheckRdsRetention());
    if (use_.semi_sync) CheckSemiSync();
    if (use_.is_applied) CheckRowFormat();
    return findings_;
  }

 private:
  std::string_view Get(std::string_view variable) const { return source_.facts.Get(variable); }
  bool is_mariadb() const { return source_.facts.is_mariadb(); }

  void Add(bool is_fault, std::string text, std::vector<std::string> fix) {
    findings_.push_back((is_fault ? Fault : Advice)(std::move(text), std::move(fix)));
  }

  Status CheckRights(Waiter& waiter) {
    const Rights& rights = source_.rights;
    const Status dump = waiter.Await(TryDump(waiter.loop().runtime(), use_.endpoint));
    if (dump.code() == Status::Code::kIo) return dump;
    if (IsDenial(dump))
      Add(true, "the account lacks the privilege to replicate",
          {rights.Grant({"REPLICATION SLAVE"})});

    const Status end = source_.reader.ReadEnd().status();
    if (!IsDenial(end)) TRY(end);
    if (IsDenial(end)) {
      Add(use_.starts_at_latest || use_.is_copied,
          "the account may not read the current binlog position. --start latest, a snapshot, diff "
          "and cutover need that position",
          {rights.Grant({is_mariadb() ? "BINLOG MONITOR" : "REPLICATION CLIENT"})});
    }
    return Status::Ok();
  }

  void CheckGtids() {
    if (!is_mariadb() && Get("gtid_mode") != "ON") {
      std::vector<std::string> steps = {
          source_.Set("enforce_gtid_consistency", "WARN"),
          "-- Continue once your normal workload causes no warnings about GTID consistency.",
          source_.Set("enforce_gtid_consistency", "ON")};
      if (Get("gtid_mode") == "OFF") steps.push_back(source_.Set("gtid_mode", "OFF_PERMISSIVE"));
      steps.push_back(source_.Set("gtid_mode", "ON_PERMISSIVE"));
      steps.emplace_back(
          "-- Wait until the status variable Ongoing_anonymous_transaction_count is 0.");
      steps.emplace_back("-- Wait until every replica and the relay have caught up.");
      steps.push_back(source_.Set("gtid_mode", "ON"));
      Add(use_.fails_over,
          fmt::format("gtid_mode is {}, but following a failover needs GTIDs", Get("gtid_mode")),
          steps);
    }
    const std::string name =
        Get("log_replica_updates").empty() ? "log_slave_updates" : "log_replica_updates";
    if (Get(name) == "OFF") {
      Add(use_.fails_over,
          name +
              " is OFF, so the source's binlog lacks the changes that it replicates from other "
              "servers",
          {fmt::format("-- Restart the source with {} = ON in my.cnf.", name)});
    }
  }

  void CheckDurability() {
    if (Get("sync_binlog") != "1") {
      Add(false,
          fmt::format("sync_binlog is {}. After a power loss the source could lack transactions "
                      "that the relay already has, and the relay would then stop",
                      Get("sync_binlog")),
          {source_.Set("sync_binlog", "1")});
    }
    if (!use_.is_encrypted && (Get("binlog_encryption") == "ON" || Get("encrypt_binlog") == "ON")) {
      Add(false,
          "the source's binlogs are encrypted, but the source sends them decrypted, and the relay "
          "stores them unencrypted",
          {"-- Give the relay a key_file under [encryption]."});
    }
  }

  void CheckRetention() {
    constexpr std::uint64_t kDaySeconds = 86'400;
    const std::uint64_t seconds = ParseUnsigned(Get("binlog_expire_logs_seconds")).value_or(0);
    if (seconds == 0 || seconds >= kDaySeconds || Get("binlog_expire_logs_auto_purge") == "OFF")
      return;
    Add(false,
        fmt::format("the source purges binlogs after {} seconds, so a relay that is down for "
                    "longer will miss transactions",
                    seconds),
        {source_.Set("binlog_expire_logs_seconds", std::to_string(3 * kDaySeconds))});
  }

  // RDS and Aurora purge by a setting of their own, which without a value means at once.
  Status CheckRdsRetention() {
    constexpr std::uint64_t kDayHours = 24;
    const std::string fix = "CALL mysql.rds_set_configuration('binlog retention hours', 72)";
    const Result<ResultSet> setting = source_.reader.session().Query(
        "SELECT value AS hours FROM mysql.rds_configuration WHERE name = 'binlog retention hours'");
    if (setting.status().code() == Status::Code::kServer) {
      if (!Get("basedir").starts_with("/rdsdbbin/")) return Status::Ok();
      Add(false,
          "the source runs on RDS, and the account may not read the binlog retention setting. By "
          "default RDS purges binlogs within minutes",
          {"-- Check the setting with CALL mysql.rds_show_configuration. If it is too short, run:",
           fix});
      return Status::Ok();
    }
    TRY(setting.status());
    const std::uint64_t hours = ParseUnsigned(setting->Text(0, "hours")).value_or(0);
    if (setting->rows.empty() || hours >= kDayHours) return Status::Ok();
    Add(false,
        fmt::format(
            "RDS purges its binlogs {}, so a relay that is down for longer will miss transactions",
            hours == 0 ? "within minutes" : "after " + Counted(hours, "hour")),
        {fix});
    return Status::Ok();
  }

  void CheckSemiSync() {
    for (const char* name : {"rpl_semi_sync_source_enabled", "rpl_semi_sync_master_enabled"}) {
      if (Get(name) == "OFF")
        Add(false, "semi-sync is disabled, so commits do not wait for the relay",
            {source_.Set(name, "ON")});
      if (!Get(name).empty()) return;
    }
    const std::string role = Get("log_replica_updates").empty() ? "master" : "source";
    Add(false, "the source has no semi-sync plugin, so commits do not wait for the relay",
        {fmt::format("INSTALL PLUGIN rpl_semi_sync_{0} SONAME 'semisync_{0}.so'", role),
         source_.Set("rpl_semi_sync_" + role + "_enabled", "ON")});
  }

  void CheckRowFormat() {
    if (Get("binlog_format") != "ROW") {
      Add(true, fmt::format("binlog_format is {}, but the applier needs ROW", Get("binlog_format")),
          {source_.Set("binlog_format", "ROW"),
           "-- This affects only sessions that connect afterwards."});
    }
    if (Get("binlog_row_image") != "FULL") {
      Add(false,
          fmt::format("binlog_row_image is {}, so updates are applied one by one",
                      Get("binlog_row_image")),
          {source_.Set("binlog_row_image", "FULL")});
    }
    if (!Get("binlog_row_metadata").empty() && Get("binlog_row_metadata") != "FULL") {
      Add(false,
          "the binlog does not name columns, so each table on the target must have its columns in "
          "the same order as on the source",
          {source_.Set("binlog_row_metadata", "FULL")});
    }
  }

  ExaminedSource& source_;
  const SourceUse& use_;
  Findings findings_;
};

}  // namespace

Result<ExaminedSource> ExaminedSource::Open(Waiter& waiter, const Endpoint& endpoint) {
  TRY_ASSIGN(SourceReader reader, SourceReader::Open(waiter, endpoint));
  TRY_ASSIGN(ServerFacts facts, ServerFacts::Read(reader.session()));
  TRY_ASSIGN(Rights rights, Rights::Read(reader.session()));
  return ExaminedSource{std::move(reader), std::move(facts), std::move(rights)};
}

std::string ExaminedSource::Set(std::string_view variable, std::string_view value) const {
  const bool persists = !facts.Get("persisted_globals_load").empty();
  return fmt::format("SET {} {} = {}", persists ? "PERSIST" : "GLOBAL", variable, value);
}

Result<Findings> CheckSource(Waiter& waiter, ExaminedSource& source, const SourceUse& use) {
  return SourceCheck(source, use).Run(waiter);
}

}  // namespace binrelay
