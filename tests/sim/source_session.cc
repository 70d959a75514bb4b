// A source's side of a connection, up to the dump.

#include <fmt/core.h>

#include "base/text.h"
#include "protocol/binlog/describe.h"
#include "protocol/login/handshake.h"
#include "protocol/login/password.h"
#include "protocol/wire/commands.h"
#include "protocol/wire/server_errors.h"
#include "tests/sim/source.h"
#include "tests/sim/source_dump.h"

namespace binrelay::test {
namespace {

constexpr std::string_view kNonce = "01234567890123456789";

Status NoPrivilege() { return Status::Server(er::kPrivilegeNeeded, "Access denied"); }

void Reply(Channel& channel, const Result<ResultSet>& reply) {
  if (!reply.ok()) return channel.Write(ErrPacket(reply.status()));
  for (const std::string& payload : EncodeResultSet(*reply, server_status::kAutocommit)) {
    channel.Write(payload);
  }
}

}  // namespace

std::optional<std::string_view> UserVariable(const Source::Session& session,
                                             std::string_view name) {
  const std::string assignment = fmt::format("@{} = ", name);
  const std::size_t at = session.assignments.rfind(assignment);
  if (at == std::string::npos) return std::nullopt;
  const std::string_view rest = Bytes(session.assignments).substr(at + assignment.size());
  return rest.starts_with('\'') ? Split(rest, '\'')[1] : Split(rest, ',')[0];
}

Task<Status> Source::Serve(Session& session) {
  Channel& channel = session.channel;
  Status outcome = co_await LogIn(channel);
  while (outcome.ok()) {
    channel.Flush();
    const Result<Bytes> command = co_await channel.Read(kNever);
    if (!command.ok()) break;
    const auto kind = static_cast<Command>(command->front());
    if (kind == Command::kQuery) {
      Reply(channel, Answer(session, command->substr(1)));
    } else if (kind == Command::kRegisterReplica) {
      channel.Write(OkPacket());
    } else {
      if (kind != Command::kQuit) outcome = co_await Dump(session, *command);
      break;
    }
  }
  session.reading.reset();
  if (outcome.code() == Status::Code::kServer) channel.Write(ErrPacket(outcome));
  outcome = co_await channel.FlushFully(kNever);
  stage_.scheduler.Post(
      [this] { sessions_.remove_if([](const Session& other) { return other.task.done(); }); });
  co_return outcome;
}

Task<Status> Source::LogIn(Channel& channel) {
  const std::string_view plugin = is_mysql() ? kCachingSha2Password : kNativePassword;
  const Greeting greeting{.version = Version(),
                          .nonce = std::string(kNonce),
                          .capabilities = capability::kBasic | capability::kZstd,
                          .plugin = std::string(plugin)};
  channel.Write(EncodeGreeting(greeting));
  channel.Flush();
  CO_TRY_ASSIGN(const Bytes payload, co_await channel.Read(kNever));
  CO_TRY_ASSIGN(const LoginRequest request, ParseLoginRequest(payload, greeting.capabilities));
  if (request.user != kUser || request.proof != PasswordProof(plugin, kPassword, kNonce)) {
    co_return Status::Server(er::kAccessDenied, "Access denied");
  }
  if (is_mysql()) channel.Write(std::string{kAuthMoreData, kSha2FastAuthPassed});
  channel.Write(OkPacket());
  channel.StartCompression(request.compression(), request.zstd_level);
  co_return Status::Ok();
}

Task<Status> Source::Dump(Session& session, Bytes command) {
  CO_TRY_ASSIGN(const DumpRequest request, ParseDumpRequest(command));
  SourceDump dump(*this, session, request);
  co_return co_await dump.Run();
}

Result<ResultSet> Source::Answer(Session& session, std::string_view sql) const {
  const bool is_modern = is_mysql() && settings_.binlog.commit_times;
  if (sql.starts_with("SET ")) {
    session.assignments.append(sql).append(",");
    return ResultSet();
  }
  if (sql == "SHOW GLOBAL VARIABLES") return Variables();
  if (sql.starts_with("SHOW GLOBAL STATUS ") ||
      sql == "SHOW GLOBAL VARIABLES LIKE 'binrelay_version'") {
    return ResultSet{{{"Variable_name"}, {"Value"}}};
  }
  if (sql.starts_with("SHOW BINLOG EVENTS ")) return FirstEvents(sql);
  if (is_mysql() && sql.starts_with("SELECT @@GLOBAL.gtid_executed AS executed, ")) {
    const GtidSet purged = history_->GtidsOfFirst(history_->CountBefore(first_file_, {}));
    return ResultSet{{{"executed"}, {"purged"}},
                     {{history_->GtidsOfFirst(history_->size()).ToString(), purged.ToString()}}};
  }
  if (!is_mysql() && sql == "SELECT @@GLOBAL.gtid_binlog_state AS executed") {
    return ResultSet{{{"executed"}}, {{history_->GtidsOfFirst(history_->size()).ToMariaDbState()}}};
  }
  if (sql == (is_modern ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS")) {
    if (!settings_.may_ask_status) return NoPrivilege();
    const Position end = history_->end();
    return ResultSet{{{"File"}, {"Position"}}, {{end.file, std::to_string(end.offset.value)}}};
  }
  const std::string_view old_channels = is_mysql() ? "SHOW SLAVE STATUS" : "SHOW ALL SLAVES STATUS";
  if (EqualsIgnoreCase(sql, is_modern ? "SHOW REPLICA STATUS" : old_channels)) {
    if (!settings_.may_ask_status) return NoPrivilege();
    ResultSet channels{{{is_modern ? "Source_Server_Id" : "Master_Server_Id"},
                        {is_modern ? "Replica_IO_Running" : "Slave_IO_Running"}}};
    const std::optional<std::uint32_t> upstream = settings_.replicates_from;
    if (upstream) channels.rows.push_back({std::to_string(*upstream), "Yes"});
    return channels;
  }
  stage_.trace.Fail(fmt::format("the simulated source does not know '{}'", sql));
  return Status::Server(er::kSyntax, "You have an error in your SQL syntax");
}

ResultSet Source::Variables() const {
  ResultSet variables{{{"Variable_name"}, {"Value"}}};
  const auto add = [&](std::string_view name, std::string_view value) {
    variables.rows.push_back({std::string(name), std::string(value)});
  };
  add("binlog_checksum", history_->files().back().checksummed ? "CRC32" : "NONE");
  add("log_bin", "ON");
  add("read_only", settings_.read_only ? "ON" : "OFF");
  add("server_id", std::to_string(settings_.binlog.server_id));
  add("version", Version());
  if (settings_.semi_sync) add("rpl_semi_sync_master_enabled", "ON");
  if (!is_mysql()) return variables;
  add("gtid_mode", NameOf(gtid_mode_));
  add("server_uuid", UuidOfServer(settings_.binlog.server_id).ToString());
  return variables;
}

// SHOW BINLOG EVENTS [IN 'file'] LIMIT 3
Result<ResultSet> Source::FirstEvents(std::string_view sql) const {
  const std::vector<std::string_view> pieces = Split(sql, '\'');
  const auto index = pieces.size() > 1 ? history_->FileNamed(pieces[1]) : first_file_;
  if (!index || *index < first_file_) {
    return Status::Server(er::kCommandFailed, "Could not find target log");
  }
  const GeneratedFile& file = history_->files()[*index];
  ResultSet events{{{"Log_name"}, {"Event_type"}}};
  for (const Event& event : file.Events()) {
    if (events.rows.size() == 3) break;
    events.rows.push_back({file.name, std::string(EventTypeName(event.type()))});
  }
  return events;
}

std::string Source::Version() const {
  if (!is_mysql()) return "10.11.19-MariaDB-log";
  return settings_.binlog.commit_times ? "8.4.2" : "5.7.20-log";
}

}  // namespace binrelay::test
