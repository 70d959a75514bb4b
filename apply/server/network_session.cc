#include "apply/server/network_session.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "protocol/login/client_login.h"
#include "protocol/wire/reply_tracker.h"

namespace binrelay {
namespace {

constexpr Duration kPingInterval = std::chrono::seconds(5);
constexpr std::uint32_t kLocalFiles = 1U << 7;  // The capability for LOAD DATA LOCAL.

// Whatever garbles a connection, the remedy is another one.
Status AsSessionError(const Status& error) {
  return error.code() == Status::Code::kServer ? error : Status::Io(std::string(error.message()));
}

// TiDB Cloud refuses a plain connection with an error that has no number of its own.
Status AsLoginError(const Status& error) {
  constexpr std::uint16_t kSecureTransportRequired = 3159;
  if (error.Is(kLoginNeedsTls) || error.server_errno() == kSecureTransportRequired ||
      (error.code() == Status::Code::kServer && Contains(error.message(), "insecure transport"))) {
    return Status(kLoginNeedsTls, "the login needs TLS: " + error.ToString())
        .Then("Give the server a certificate if it has none, and put ssl-mode=REQUIRED in the URL");
  }
  return IsLoginRefusal(error) ? Status(kLoginRefused, error.ToString())
                               : Status::Io(error.ToString());
}

bool HasFile(const SqlStatement& statement) { return !statement.file.empty(); }

class NetworkSession final : public ServerSession {
 public:
  NetworkSession(Waiter& waiter, std::unique_ptr<Connection> connection);

  const std::string& greeting_version() const override { return connection_->greeting().version; }
  Result<ResultSet> Query(std::string_view sql, Duration patience) override;
  Status ForEachRow(std::string_view sql, const std::function<Status(Row&)>& visit) override;
  Status Use(std::string_view database) override;
  void StartStatements(std::vector<SqlStatement> statements, bool commits) override;
  bool busy() const override { return running_ && !running_->done(); }
  bool has_file_to_send() const override { return busy() && has_file_to_send_; }
  const Status& outcome() const override { return outcome_; }
  const SqlStatement& failed_statement() const override { return failed_statement_; }

 private:
  Task<Result<ResultSet>> Exchange(Command command, std::string_view argument, Duration patience);
  Task<Status> RunStatements(std::vector<SqlStatement> statements, bool commits);
  Task<Status> CheckReply(const SqlStatement& statement);
  Task<Status> SendFile(SqlStatement& statement);
  Task<Status> KeepOutcome(Task<Status> pipeline);
  Task<Result<ResultSet>> ReadReply(Command command, Duration patience);
  Task<Status> AwaitPongs(Instant deadline);
  Task<Result<std::vector<Row>>> ReadSomeRows(ReplyTracker& reply, std::size_t& columns);
  void Ping();

  Waiter& waiter_;
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<Timer> ping_timer_;
  std::size_t unanswered_pings_ = 0;
  bool in_exchange_ = false;
  bool has_file_to_send_ = false;
  Status outcome_;
  SqlStatement failed_statement_;
  std::optional<Task<Status>> running_;
};

NetworkSession::NetworkSession(Waiter& waiter, std::unique_ptr<Connection> connection)
    : waiter_(waiter),
      connection_(std::move(connection)),
      ping_timer_(waiter.loop().NewTimer([this] { Ping(); })) {
  ping_timer_->Set(waiter.loop().Now() + kPingInterval);
}

Result<ResultSet> NetworkSession::Query(std::string_view sql, Duration patience) {
  return waiter_.Await(Exchange(Command::kQuery, sql, patience));
}

Status NetworkSession::ForEachRow(std::string_view sql, const std::function<Status(Row&)>& visit) {
  in_exchange_ = true;
  connection_->Send(CommandPacket(Command::kQuery, sql));
  std::size_t columns = 0;
  for (ReplyTracker reply(Command::kQuery); !reply.done();) {
    Result<std::vector<Row>> rows = waiter_.Await(ReadSomeRows(reply, columns));
    if (!rows.ok()) return AsSessionError(rows.status());
    for (Row& row : *rows) TRY(visit(row));
  }
  in_exchange_ = false;
  return Status::Ok();
}

Status NetworkSession::Use(std::string_view database) {
  return waiter_.Await(Exchange(Command::kUseDatabase, database, kUsualPatience)).status();
}

void NetworkSession::StartStatements(std::vector<SqlStatement> statements, bool commits) {
  BINRELAY_ASSERT(!busy());
  running_ = KeepOutcome(RunStatements(std::move(statements), commits));
  running_->Start();
}

Task<Status> NetworkSession::KeepOutcome(Task<Status> pipeline) {
  outcome_ = co_await pipeline;
  co_return outcome_;
}

Task<Result<ResultSet>> NetworkSession::Exchange(Command command, std::string_view argument,
                                                 Duration patience) {
  in_exchange_ = true;
  connection_->Send(CommandPacket(command, argument));
  Result<ResultSet> reply = co_await ReadReply(command, patience);
  in_exchange_ = false;
  co_return reply;
}

// What follows a statement with a file is held back, since the server would read it as the file.
Task<Status> NetworkSession::RunStatements(std::vector<SqlStatement> statements, bool commits) {
  has_file_to_send_ = std::ranges::any_of(statements, HasFile);
  std::size_t sent = 0;
  for (std::size_t i = 0; i < statements.size(); ++i) {
    for (bool may_send = sent == i; may_send && sent < statements.size(); ++sent) {
      connection_->SendQuery(std::exchange(statements[sent].sql, {}));
      may_send = !HasFile(statements[sent]);
    }
    SqlStatement& statement = statements[i];
    Task<Status> reply = HasFile(statement) ? SendFile(statement) : CheckReply(statement);
    const Status outcome = co_await reply;
    if (outcome.ok()) continue;
    failed_statement_ = statement;
    co_return statement.subject.empty() ? outcome : outcome.In(statement.subject);
  }
  if (!commits) co_return Status::Ok();
  const Result<ResultSet> reply = co_await Exchange(Command::kQuery, "COMMIT", kUsualPatience);
  co_return reply.status().In("at COMMIT");
}

Task<Status> NetworkSession::CheckReply(const SqlStatement& statement) {
  CO_TRY_ASSIGN(const ResultSet reply, co_await ReadReply(Command::kQuery, kUsualPatience));
  const bool is_expected =
      statement.expected_rows.value_or(reply.affected_rows) == reply.affected_rows;
  co_return is_expected ? Status::Ok() : statement.if_unexpected;
}

// Whatever file the server names, it gets this one. No file is ever read from the disk.
Task<Status> NetworkSession::SendFile(SqlStatement& statement) {
  constexpr std::size_t kPacketBytes = std::size_t{128} << 10;
  Channel& channel = connection_->channel();
  const Instant deadline = waiter_.loop().Now() + kUsualPatience;
  CO_TRY(co_await AwaitPongs(deadline));
  Result<Bytes> reply = co_await channel.Read(deadline);
  if (reply.ok() && reply->starts_with('\xfb')) {
    for (std::size_t at = 0; at < statement.file.size(); at += kPacketBytes)
      channel.Write(statement.file[at], statement.file.substr(at + 1, kPacketBytes - 1));
    channel.Write(Bytes());
    channel.Flush();
    has_file_to_send_ = false;
    reply = co_await channel.Read(deadline);
  }
  if (!reply.ok()) co_return AsSessionError(reply.status());
  if (IsErrPacket(*reply)) co_return ParseErrPacket(*reply);
  ByteReader in(*reply);
  const bool is_ok = in.U8() == 0 && in.Lenenc() == statement.expected_rows;
  in.Lenenc();  // The last id,
  in.U16();     // and the session's state.
  const bool has_warnings = in.U16() != 0;
  co_return is_ok && !has_warnings && in.ok() ? Status::Ok() : statement.if_unexpected;
}

Task<Result<ResultSet>> NetworkSession::ReadReply(Command command, Duration patience) {
  const Instant deadline = waiter_.loop().Now() + patience;
  CO_TRY(co_await AwaitPongs(deadline));
  Result<ResultSet> reply = co_await connection_->ReadReply(command, deadline);
  if (!reply.ok()) co_return AsSessionError(reply.status());
  co_return reply;
}

Task<Status> NetworkSession::AwaitPongs(Instant deadline) {
  for (; unanswered_pings_ > 0; --unanswered_pings_) {
    const Result<ResultSet> pong = co_await connection_->ReadReply(Command::kPing, deadline);
    if (!pong.ok()) co_return Status::Io(pong.status().ToString());
  }
  co_return Status::Ok();
}

Task<Result<std::vector<Row>>> NetworkSession::ReadSomeRows(ReplyTracker& reply,
                                                            std::size_t& columns) {
  constexpr std::size_t kEnoughBytes = std::size_t{128} << 10;
  CO_TRY(co_await AwaitPongs(kNever));
  std::vector<Row> rows;
  for (std::size_t bytes = 0; bytes < kEnoughBytes && !reply.done();) {
    CO_TRY_ASSIGN(const Bytes payload, co_await connection_->channel().Read(kNever));
    CO_TRY_ASSIGN(const ReplyTracker::Part part, reply.OnPacket(payload));
    bytes += payload.size();
    if (part == ReplyTracker::Part::kError) co_return ParseErrPacket(payload);
    if (part == ReplyTracker::Part::kColumn) ++columns;
    if (part != ReplyTracker::Part::kRow) continue;
    CO_TRY_ASSIGN(rows.emplace_back(), ParseRow(payload, columns));
  }
  co_return rows;
}

// Nobody waits for the answer. If the connection is broken, the next statement finds out.
void NetworkSession::Ping() {
  ping_timer_->Set(waiter_.loop().Now() + kPingInterval);
  if (in_exchange_ || busy()) return;
  for (; unanswered_pings_ > 0; --unanswered_pings_) {
    const Result<std::optional<Bytes>> pong = connection_->channel().TryRead();
    if (!pong.ok() || !*pong) return;
  }
  connection_->Send(CommandPacket(Command::kPing));
  ++unanswered_pings_;
}

}  // namespace

Result<std::unique_ptr<ServerSession>> OpenNetworkSession(Waiter& waiter,
                                                          const Endpoint& endpoint) {
  const SessionOptions options{.capabilities = capability::kFoundRows | kLocalFiles};
  auto connection = waiter.Await(Connection::Open(waiter.loop().runtime(), endpoint, options));
  if (connection.ok()) return std::make_unique<NetworkSession>(waiter, *std::move(connection));
  return AsLoginError(connection.status()).In(endpoint.address.ToString());
}

}  // namespace binrelay
