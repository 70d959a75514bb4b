#include "proxy/upstream/member.h"

#include <fmt/core.h>

#include "base/text.h"
#include "proxy/reasons.h"
#include "proxy/upstream/source_session.h"

namespace binrelay {
namespace {

// Secrets are never stored, and the relay works out GTID state for itself.
bool BelongsInProfile(std::string_view name) {
  const bool is_secret = name.ends_with("_password") || name.ends_with("_pwd") ||
                         name.ends_with("_auth") || Contains(name, "secret") ||
                         name.ends_with("_token");
  const bool is_state = name == "gtid_executed" || name == "gtid_purged" || name == "gtid_owned" ||
                        (name.starts_with("gtid_") && name.ends_with("_pos")) ||
                        name == "gtid_binlog_state" || name == kEpochVariable;
  return !is_secret && !is_state;
}

Result<Origin> OriginOf(const SourceProfile& profile) {
  const auto server_id = ParseUnsigned(profile.Get("server_id"));
  const auto uuid = Uuid::Parse(profile.Get("server_uuid"));
  const bool is_mysql = profile.flavor() == Flavor::kMySql;
  if (!server_id || (is_mysql && !uuid)) {
    return Status::Protocol("the server does not report its server_id and server_uuid");
  }
  return Origin{profile.flavor(), is_mysql ? *uuid : Uuid(),
                static_cast<std::uint32_t>(*server_id)};
}

// Every series reads a different spelling, and ignores the others.
std::string DumpSettings(const DumpOptions& options, Flavor flavor) {
  std::string sql = "SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE'";
  if (flavor == Flavor::kMariaDb) sql += ", @mariadb_slave_capability = 4";
  if (flavor == Flavor::kMariaDb && options.gtids) {
    sql += ", @slave_connect_state = " + QuoteString(options.gtids->ToString());
  }
  if (options.epoch_token) sql += fmt::format(", @{} = '{}'", kEpochVariable, *options.epoch_token);
  if (options.semi_sync) sql += ", @rpl_semi_sync_slave = 1, @rpl_semi_sync_replica = 1";
  if (!options.identity) return sql;
  return sql + fmt::format(
                   ", @master_heartbeat_period = {0}, @source_heartbeat_period = {0}"
                   ", @slave_uuid = '{1}', @replica_uuid = '{1}'",
                   std::chrono::nanoseconds(options.heartbeat).count(),
                   options.identity->uuid.ToString());
}

}  // namespace

bool MemberFacts::is_read_only() const {
  return profile.Get("read_only") != "OFF" || profile.Get("super_read_only") == "ON";
}

std::string_view MemberFacts::semi_sync_switch() const {
  const std::string_view value = profile.Get("rpl_semi_sync_source_enabled");
  return value.empty() ? profile.Get("rpl_semi_sync_master_enabled") : value;
}

Task<Result<std::unique_ptr<Member>>> Member::Open(Runtime runtime, Endpoint endpoint) {
  auto member = std::make_unique<Member>(runtime, std::move(endpoint));
  CO_TRY(co_await member->Connect());
  co_return std::move(member);
}

Task<Status> Member::Connect() {
  if (connection_ == nullptr) CO_TRY(co_await RefreshFacts());
  co_return Status::Ok();
}

Task<Status> Member::RefreshFacts() {
  if (connection_ == nullptr) {
    CO_TRY_ASSIGN(connection_, co_await OpenSourceSession(runtime_, endpoint_));
  }
  Result<MemberFacts> facts = co_await ReadFacts();
  if (facts.ok() && has_facts_ && !facts->server.IsSameServer(facts_.server)) {
    facts = Status(kSourceChanged, "the address now leads to " + facts->server.ToString());
  }
  if (!facts.ok()) {
    connection_ = nullptr;
    co_return facts.status();
  }
  facts_ = *std::move(facts);
  has_facts_ = true;
  co_return Status::Ok();
}

Task<Result<MemberFacts>> Member::ReadFacts() {
  MemberFacts facts;
  facts.profile.greeting_version = connection_->greeting().version;
  CO_TRY_ASSIGN(const ResultSet variables, co_await connection_->Query("SHOW GLOBAL VARIABLES"));
  for (std::size_t row = 0; row < variables.rows.size(); ++row) {
    const std::string name = ToLower(variables.Text(row, "Variable_name"));
    if (BelongsInProfile(name)) facts.profile.variables[name] = variables.Text(row, "Value");
  }
  CO_TRY_ASSIGN(facts.server, OriginOf(facts.profile));
  if (!facts.is_relay()) CO_TRY(co_await ReadStatus(facts));
  CO_TRY(co_await ReadProgress(facts));
  co_return facts;
}

Task<Status> Member::ReadStatus(MemberFacts& facts) {
  const Result<ResultSet> status = co_await connection_->Query(
      "SHOW GLOBAL STATUS WHERE Variable_name IN "
      "('Com_reset', 'Rpl_semi_sync_source_status', 'Rpl_semi_sync_master_status')");
  if (status.status().code() == Status::Code::kServer) co_return Status::Ok();
  CO_TRY(status.status());
  for (std::size_t row = 0; row < status->rows.size(); ++row) {
    if (EqualsIgnoreCase(status->Text(row, "Variable_name"), "Com_reset")) {
      facts.resets = status->Text(row, "Value");
    } else {
      facts.has_stopped_waiting = status->Text(row, "Value") == "OFF";
    }
  }
  co_return Status::Ok();
}

// The position is read last, so all that was purged lies before it.
Task<Status> Member::ReadProgress(MemberFacts& facts) {
  const bool is_mysql = facts.server.flavor == Flavor::kMySql;
  std::string gtid_query =
      is_mysql ? "SELECT @@GLOBAL.gtid_executed AS executed, @@GLOBAL.gtid_purged AS purged"
               : "SELECT @@GLOBAL.gtid_binlog_state AS executed";
  if (facts.is_relay()) gtid_query += fmt::format(", @@GLOBAL.{} AS epoch", kEpochVariable);
  CO_TRY_ASSIGN(const ResultSet gtids, co_await connection_->Query(gtid_query));
  facts.epoch_token = ParseUnsigned(gtids.Text(0, "epoch"));
  CO_TRY_ASSIGN(facts.executed, GtidSet::Parse(gtids.Text(0, "executed")));
  CO_TRY_ASSIGN(facts.purged, GtidSet::Parse(gtids.Text(0, "purged")));

  const std::string status_query(facts.profile.BinlogStatusStatement());
  const Result<ResultSet> status = co_await connection_->Query(status_query);
  // The right to replicate does not include the right to ask this.
  if (status.status().code() == Status::Code::kServer) co_return Status::Ok();
  CO_TRY(status.status());
  facts.position = Position::Parse(status->Text(0, "File") + ":" + status->Text(0, "Position"));
  co_return Status::Ok();
}

Task<Result<ResultSet>> Member::Query(std::string sql) {
  CO_TRY(co_await Connect());
  Result<ResultSet> result = co_await connection_->Query(std::move(sql));
  if (!result.ok() && result.status().code() != Status::Code::kServer) connection_ = nullptr;
  co_return result;
}

Task<Result<std::vector<ChainFile>>> Member::ListChainFiles() {
  CO_TRY_ASSIGN(const ResultSet listing, co_await Query(std::string(kListFilesStatement)));
  co_return ParseChainFiles(listing);
}

Task<Result<std::unique_ptr<Connection>>> Member::StartDump(DumpOptions options) {
  const Flavor flavor = facts_.server.flavor;
  // Before 5.7.21, MySQL cannot read a compressed acknowledgement, and its commits would hang.
  if (options.semi_sync && facts_.profile.version_number() < 50721 &&
      std::exchange(endpoint_.compression, Compression::kNone) != Compression::kNone) {
    connection_ = nullptr;
  }
  CO_TRY(co_await Query(DumpSettings(options, flavor)));
  DumpRequest request{.flags = dump_flag::kAnnotateRows, .from = options.from};
  if (flavor == Flavor::kMySql) request.gtids = options.gtids;
  if (options.identity) {
    CO_TRY(co_await Register(options));
    request.server_id = options.identity->server_id;
  } else {
    request.flags |= dump_flag::kNonBlocking;
  }
  connection_->Send(EncodeDumpRequest(request));
  co_return std::move(connection_);
}

Task<Status> Member::Register(const DumpOptions& options) {
  const std::string& host = options.report_as.host;
  const bool is_wildcard = host == "0.0.0.0" || host == "::";  // Nobody could connect to that.
  const Registration self{options.identity->server_id, is_wildcard ? "" : host,
                          options.report_as.port};
  const Result<ResultSet> reply = co_await connection_->Request(EncodeRegistration(self));
  co_return reply.status().In("cannot register as a replica, which needs REPLICATION SLAVE");
}

}  // namespace binrelay
