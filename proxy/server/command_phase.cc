#include "proxy/server/command_phase.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "protocol/wire/server_errors.h"
#include "proxy/sql/character_sets.h"
#include "proxy/sql/guard.h"
#include "relaystore/read/cursor.h"

namespace binrelay {
namespace {

using Activity = ClientInfo::Activity;
using Route = Answer::Route;

constexpr std::size_t kCommandLimit = std::size_t{64} << 20;

Blocking BlockingOfHistory(const Mirror& mirror) {
  const std::shared_ptr<const StoreView> view = mirror.view.Get();
  return view->empty() ? Blocking::kOnDisk : BlockingOf(*(*view)[0]);
}

// With a server's default and bounds.
Duration WaitTimeout(const SqlSession& session, const SourceProfile& profile) {
  constexpr std::uint64_t kDefault = 28'800, kLongest = 31'536'000;
  const auto seconds = ParseUnsigned(session.SystemVariable("wait_timeout", profile));
  return std::chrono::seconds(std::clamp<std::uint64_t>(seconds.value_or(kDefault), 1, kLongest));
}

}  // namespace

CommandPhase::CommandPhase(const ServerContext& context, const IncomingClient& incoming,
                           Clients::Entry& client, const LoggedIn& login, Log log)
    : context_(context),
      channel_(incoming.channel),
      client_(client),
      login_(login.request),
      purge_(login.is_admin ? context.relay.purge : nullptr),
      log_(std::move(log)),
      session_{.connection_id = client.id(),
               .user = login_.user,
               .host = incoming.host,
               .database = login_.database},
      pass_through_(context, login) {
  if (const TlsSession* tls = channel_.tls()) {
    session_.tls_version = tls->version();
    session_.tls_cipher = tls->cipher_name();
  }
  ResetSession();
}

Task<Result<std::optional<DumpParameters>>> CommandPhase::Run() {
  channel_.Write(OkPacket(StatusFlags()));
  channel_.StartCompression(login_.compression(), login_.zstd_level);
  channel_.set_payload_limit(kCommandLimit);
  while (true) {
    SetActivity(Activity::kIdle);
    CO_TRY(co_await channel_.FlushAndKeepPace());
    co_await channel_.signal().Yield();
    CO_TRY_ASSIGN(const Bytes command, co_await ReadCommand());
    if (command.empty()) co_return Status::Server(er::kMalformedPacket, "Malformed empty command");
    const auto kind = static_cast<Command>(command.front());
    if (kind == Command::kQuit) {
      pass_through_.Reset();
      co_return std::nullopt;
    }
    if (kind == Command::kDump || kind == Command::kDumpGtid) co_return ReadDumpCommand(command);
    SetActivity(Activity::kQuery);
    CO_TRY(co_await Execute(command));
  }
}

// A client that is still sending a long command is not idle.
Task<Result<Bytes>> CommandPhase::ReadCommand() {
  Scheduler& scheduler = context_.runtime.scheduler;
  while (true) {
    const std::uint64_t received = channel_.received_bytes();
    const Instant deadline =
        scheduler.Now() + WaitTimeout(session_, *context_.relay.mirror.profile.Get());
    const Result<Bytes> command = co_await channel_.Read(deadline);
    if (command.ok() || scheduler.Now() < deadline) co_return command;
    if (channel_.received_bytes() == received)
      co_return Status::Io("the client was idle for longer than wait_timeout");
  }
}

Task<Status> CommandPhase::Execute(Bytes command) {
  switch (static_cast<Command>(command.front())) {
    case Command::kQuery:
      co_return co_await Query(std::string(command.substr(1)));
    case Command::kUseDatabase:
      co_return co_await UseDatabase(command);
    case Command::kPrepare:
      co_return co_await Prepare(command);
    case Command::kSendLongData:
    case Command::kCloseStatement:  // These two get no reply, so they can get no error.
      if (!pass_through_.is_open()) co_return Status::Ok();
      [[fallthrough]];
    case Command::kExecute:
    case Command::kFetch:
    case Command::kResetStatement:
    case Command::kFieldList:
      co_return co_await Forward(command);
    case Command::kRegisterReplica:
      co_return Register(command);
    case Command::kKill:
      co_return Kill(command);
    case Command::kStatistics:
      SendStatistics();
      co_return Status::Ok();
    case Command::kResetConnection:
      ResetSession();
      co_return Reply(Status::Ok());
    case Command::kPing:  // Pools ping to keep a session alive, and to learn that it has died.
      if (pass_through_.is_open()) co_return co_await Forward(command);
      co_return Reply(Status::Ok());
    default:
      co_return Reply(Status::Server(er::kUnknownCommand, "Unknown command"));
  }
}

Task<Status> CommandPhase::Query(std::string sql) {
  Scheduler& scheduler = context_.runtime.scheduler;
  std::function<Answer()> evaluate = [relay = context_.relay, purge = purge_, sql,
                                      now = scheduler.WallNow(), session = session_] {
    const Mirror& mirror = relay.mirror;
    return AnswerStatement(sql, {relay.info, mirror, relay.clients, mirror.view.Get(),
                                 mirror.profile.Get(), now, session, purge});
  };
  // Only SHOW BINLOG EVENTS reads a file.
  const bool may_read = Contains(ToUpper(sql), "EVENTS");
  Answer answer =
      co_await RunOffLoop(scheduler, std::move(evaluate),
                          may_read ? BlockingOfHistory(context_.relay.mirror) : Blocking::kOnDisk);
  if (answer.route == Route::kSource || answer.route == Route::kSourceFirst) {
    const Status opened = co_await pass_through_.Open(session_.database);
    if (!opened.ok() && answer.route == Route::kSource) co_return Reply(opened);
  }
  bool succeeded = answer.reply.ok();
  if (answer.route != Route::kRelay && pass_through_.is_open()) {
    const std::string command = CommandPacket(Command::kQuery, answer.forward_as.value_or(sql));
    CO_TRY_ASSIGN(succeeded, co_await pass_through_.Forward(command, channel_));
    if (succeeded && answer.session) session_ = *std::move(answer.session);
    co_return Status::Ok();
  }
  if (!succeeded) co_return Reply(answer.reply.status());
  if (answer.session) session_ = *std::move(answer.session);
  if (answer.is_setting) pass_through_.Remember(sql);
  co_return co_await SendRows(answer);
}

Task<Status> CommandPhase::SendRows(const Answer& answer) {
  const std::vector<std::string> payloads = EncodeResultSet(*answer.reply, StatusFlags());
  for (std::size_t i = 0; i + 1 < payloads.size(); ++i) channel_.Write(payloads[i]);
  using MoreRows = std::function<Result<std::vector<Row>>()>;
  const auto more = std::make_shared<MoreRows>(answer.more_rows);
  while (*more) {
    MoreRows read = [more] { return (*more)(); };
    const auto rows = co_await RunOffLoop(context_.runtime.scheduler, std::move(read),
                                          BlockingOfHistory(context_.relay.mirror));
    if (!rows.ok()) co_return Reply(rows.status());
    if (rows->empty()) break;
    for (const Row& row : *rows) channel_.Write(EncodeRow(row));
    CO_TRY(co_await channel_.FlushAndKeepPace());
  }
  channel_.Write(payloads.back());
  co_return Status::Ok();
}

Task<Status> CommandPhase::UseDatabase(Bytes command) {
  bool succeeded = true;
  if (pass_through_.is_open()) {
    CO_TRY_ASSIGN(succeeded, co_await pass_through_.Forward(command, channel_));
  } else {
    channel_.Write(OkPacket(StatusFlags()));
  }
  if (succeeded) session_.database = ByteReader(command.substr(1)).CString();
  co_return Status::Ok();
}

Task<Status> CommandPhase::Prepare(Bytes command) {
  const SqlDialect dialect = session_.Dialect(*context_.relay.mirror.profile.Get());
  const Status allowed = CheckForwardable(command.substr(1), dialect);
  if (!allowed.ok()) co_return Reply(allowed);
  co_return co_await Forward(command);
}

Task<Status> CommandPhase::Forward(Bytes command) {
  const Status opened = co_await pass_through_.Open(session_.database);
  if (!opened.ok()) co_return Reply(opened);
  CO_TRY(co_await pass_through_.Forward(command, channel_));
  co_return Status::Ok();
}

Result<std::optional<DumpParameters>> CommandPhase::ReadDumpCommand(Bytes command) {
  TRY_ASSIGN(DumpRequest request, ParseDumpRequest(command));
  TRY_ASSIGN(DumpParameters params, DumpParameters::From(std::move(request), session_,
                                                         *context_.relay.mirror.profile.Get()));
  pass_through_.Reset();
  SetActivity(Activity::kDump);
  return std::optional(std::move(params));
}

Status CommandPhase::Register(Bytes command) {
  TRY_ASSIGN(Registration registration, ParseRegistration(command));
  client_.Update([&](ClientInfo& self) { self.registration = std::move(registration); });
  return Reply(Status::Ok());
}

Status CommandPhase::Kill(Bytes command) {
  ByteReader in(command.substr(1));
  const std::uint32_t id = in.U32();
  if (!in.ok()) return Status::Server(er::kMalformedPacket, "Malformed kill command");
  return Reply(KillConnection(context_.relay.clients, session_.user, id, false));
}

void CommandPhase::ResetSession() {
  session_.user_variables.clear();
  session_.system_variables.clear();
  const std::shared_ptr<const SourceProfile> profile = context_.relay.mirror.profile.Get();
  UseLoginCollation(login_.collation, *profile, session_);
  // As on a server, a session keeps the timeout that it began with.
  const bool is_interactive = (login_.capabilities & capability::kInteractive) != 0;
  const std::string_view timeout =
      profile->Get(is_interactive ? "interactive_timeout" : "wait_timeout");
  if (!timeout.empty()) session_.system_variables["wait_timeout"] = timeout;
  pass_through_.Reset();
}

void CommandPhase::SendStatistics() {
  const Duration uptime = context_.runtime.scheduler.WallNow() - context_.relay.info.started;
  channel_.Write(fmt::format("Uptime: {}  Threads: {}", uptime / std::chrono::seconds(1),
                             context_.relay.clients.List().size()));
}

Status CommandPhase::Reply(const Status& outcome) {
  channel_.Write(outcome.ok() ? OkPacket(StatusFlags()) : ErrPacket(outcome));
  return Status::Ok();
}

std::uint16_t CommandPhase::StatusFlags() const {
  constexpr std::uint16_t kLasting = server_status::kInTransaction | server_status::kAutocommit |
                                     server_status::kNoBackslashEscapes;
  if (const auto source = pass_through_.status()) return *source & kLasting;
  return session_.StatusFlags(*context_.relay.mirror.profile.Get());
}

void CommandPhase::SetActivity(Activity activity) {
  client_.Update([&](ClientInfo& self) {
    self.user = session_.user;
    self.database = session_.database;
    self.activity = activity;
    self.since = context_.runtime.scheduler.WallNow();
  });
}

}  // namespace binrelay
