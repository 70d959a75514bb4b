#include "proxy/sql/replication_tables.h"

#include "base/text.h"
#include "protocol/wire/server_errors.h"

namespace binrelay {
namespace {

using Activity = ClientInfo::Activity;

// Builds a result of one row, column by column.
class Record {
 public:
  explicit Record(Wording wording) : wording_(wording) {}

  void Text(const char* name, std::string_view value) { Add(name, false, std::string(value)); }
  void Number(const char* name, std::optional<std::uint64_t> value) {
    Add(name, true, value ? Cell(std::to_string(*value)) : std::nullopt);
  }
  void Blank(std::initializer_list<const char*> names) {
    for (const char* name : names) Text(name, "");
  }
  const ResultSet& result() const { return result_; }

 private:
  void Add(const char* name, bool is_integer, Cell value) {
    result_.columns.push_back({Reword(name, wording_), is_integer});
    result_.rows[0].push_back(std::move(value));
  }

  Wording wording_;
  ResultSet result_{.rows = {Row()}};
};

std::string_view IoRunning(Link::State state) {
  if (state == Link::State::kFollowing) return "Yes";
  return state == Link::State::kConnecting ? "Connecting" : "No";
}

void AddProgress(const Link& link, const Endpoint& source, const Position& end, Record& status) {
  const bool is_following = link.state == Link::State::kFollowing;
  status.Text("Replica_IO_State", is_following ? "Waiting for source to send event" : "");
  status.Text("Source_Host", link.address.host);
  status.Text("Source_User", source.user);
  status.Number("Source_Port", link.address.port);
  status.Number("Connect_Retry", 1);
  status.Text("Source_Log_File", end.file);
  status.Number("Read_Source_Log_Pos", end.offset.value);
  status.Text("Relay_Log_File", end.file);
  status.Number("Relay_Log_Pos", end.offset.value);
  status.Text("Relay_Source_Log_File", end.file);
  status.Text("Replica_IO_Running", IoRunning(link.state));
  status.Text("Replica_SQL_Running", "Yes");
  status.Blank({"Replicate_Do_DB", "Replicate_Ignore_DB", "Replicate_Do_Table",
                "Replicate_Ignore_Table", "Replicate_Wild_Do_Table",
                "Replicate_Wild_Ignore_Table"});
  status.Number("Last_Errno", 0);
  status.Text("Last_Error", "");
  status.Number("Skip_Counter", 0);
  status.Number("Exec_Source_Log_Pos", end.offset.value);
}

void AddHealth(const Link& link, const SqlContext& context, Record& status) {
  const Endpoint& source = context.info.source;
  status.Text("Until_Condition", "None");
  status.Text("Until_Log_File", "");
  status.Number("Until_Log_Pos", 0);
  status.Text("Source_SSL_Allowed", source.ssl_mode == SslMode::kDisabled ? "No" : "Yes");
  status.Blank({"Source_SSL_CA_File", "Source_SSL_CA_Path", "Source_SSL_Cert", "Source_SSL_Cipher",
                "Source_SSL_Key"});
  std::optional<std::uint64_t> behind;
  if (const auto lag = link.LagAt(context.now))
    behind = static_cast<std::uint64_t>(*lag / std::chrono::seconds(1));
  status.Number("Seconds_Behind_Source", behind);
  status.Text("Source_SSL_Verify_Server_Cert",
              source.ssl_mode == SslMode::kVerifyIdentity ? "Yes" : "No");
  const std::uint16_t number = link.error.server_errno();
  status.Number("Last_IO_Errno", number == 0 && !link.error.ok() ? er::kUnknown : number);
  status.Text("Last_IO_Error", link.error.message());
  status.Number("Last_SQL_Errno", 0);
  status.Blank({"Last_SQL_Error", "Replicate_Ignore_Server_Ids"});
}

std::string CommandOf(const ClientInfo& client) {
  if (client.activity == Activity::kDump)
    return client.by_gtid ? "Binlog Dump GTID" : "Binlog Dump";
  if (client.activity == Activity::kQuery) return "Query";
  return client.activity == Activity::kIdle ? "Sleep" : "Connect";
}

}  // namespace

ResultSet Replicas(const SqlContext& context, Wording wording) {
  const bool is_new = wording == Wording::kNew;
  ResultSet replicas{{{is_new ? "Server_Id" : "Server_id", true},
                      {"Host"},
                      {"Port", true},
                      {is_new ? "Source_Id" : "Master_id", true}}};
  if (context.is_mysql()) replicas.columns.push_back({Reword("Replica_UUID", wording)});
  for (const ClientInfo& client : context.clients.List()) {
    if (!client.registration) continue;
    const Registration& replica = *client.registration;
    replicas.rows.push_back({std::to_string(replica.server_id), replica.host,
                             std::to_string(replica.port),
                             std::to_string(context.info.identity.server_id)});
    if (context.is_mysql()) replicas.rows.back().emplace_back(client.uuid);
  }
  return replicas;
}

ResultSet ReplicaStatus(const SqlContext& context, Wording wording) {
  const auto link = context.mirror.link.Get();
  const Coordinates end = context.view->End();
  std::uint64_t stored_bytes = 0;
  for (std::size_t i = 0; i < context.view->size(); ++i) {
    stored_bytes += (*context.view)[i]->stored_end.value;
  }
  Record status(wording);
  AddProgress(*link, context.info.source, end.position, status);
  status.Number("Relay_Log_Space", stored_bytes);
  AddHealth(*link, context, status);
  status.Number("Source_Server_Id", ParseUnsigned(context.profile->Get("server_id")));
  if (context.is_mysql()) {
    status.Text("Source_UUID", context.profile->Get("server_uuid"));
    status.Text("Retrieved_Gtid_Set", end.gtids.ToString());
    status.Text("Executed_Gtid_Set", end.gtids.ToString());
    status.Number("Auto_Position", 0);
    status.Text("Channel_Name", "");
  } else {
    status.Text("Using_Gtid", "No");
    status.Text("Gtid_IO_Pos", end.gtids.ToString());
    status.Text("Connection_name", "");
  }
  status.Number("SQL_Delay", 0);
  return status.result();
}

ResultSet ProcessList(const SqlContext& context) {
  ResultSet list{
      {{"Id", true}, {"User"}, {"Host"}, {"db"}, {"Command"}, {"Time", true}, {"State"}, {"Info"}}};
  for (const ClientInfo& client : context.clients.List()) {
    const bool is_known = client.activity != Activity::kLoggingIn;
    list.rows.push_back({std::to_string(client.id), is_known ? client.user : "unauthenticated user",
                         client.address.ToString(),
                         client.database.empty() ? Cell() : client.database, CommandOf(client),
                         std::to_string((context.now - client.since) / std::chrono::seconds(1)),
                         client.sent ? "Has sent up to " + client.sent->ToString() : "", Cell()});
  }
  return list;
}

}  // namespace binrelay
