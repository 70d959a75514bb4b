#include "apply/server/session.h"

namespace binrelay {
namespace {

constexpr Duration kPingInterval = std::chrono::seconds(5);

// Whatever garbles a connection, the remedy is another one.
Status AsTargetError(const Status& error) {
  return error.code() == Status::Code::kServer ? error : Status::Io(std::string(error.message()));
}

}  // namespace

Result<std::unique_ptr<ServerSession>> ServerSession::Open(Waiter& waiter,
                                                           const Endpoint& endpoint) {
  // An UPDATE then counts the rows that it finds, so 0 always means that one is missing.
  const SessionOptions options{.capabilities = capability::kFoundRows};
  auto connection = waiter.Await(Connection::Open(waiter.loop().runtime(), endpoint, options));
  if (connection.ok()) return std::make_unique<ServerSession>(waiter, *std::move(connection));
  return Status::Io(connection.status().ToString()).In(endpoint.address.ToString());
}

ServerSession::ServerSession(Waiter& waiter, std::unique_ptr<Connection> connection)
    : waiter_(waiter),
      connection_(std::move(connection)),
      ping_timer_(waiter.loop().NewTimer([this] { Ping(); })) {
  ping_timer_->Set(waiter.loop().Now() + kPingInterval);
}

Result<ResultSet> ServerSession::Query(std::string_view sql, Duration patience) {
  return waiter_.Await(Exchange(Command::kQuery, sql, patience));
}

Status ServerSession::ForEachRow(std::string_view sql, const std::function<Status(Row&)>& visit) {
  in_exchange_ = true;
  connection_->Send(CommandPacket(Command::kQuery, sql));
  std::size_t columns = 0;
  for (ReplyTracker reply(Command::kQuery); !reply.done();) {
    Result<std::vector<Row>> rows = waiter_.Await(ReadSomeRows(reply, columns));
    if (!rows.ok()) return AsTargetError(rows.status());
    for (Row& row : *rows) TRY(visit(row));
  }
  in_exchange_ = false;
  return Status::Ok();
}

Status ServerSession::Use(std::string_view database) {
  return waiter_.Await(Exchange(Command::kUseDatabase, database, kUsualPatience)).status();
}

void ServerSession::StartStatements(std::vector<SqlStatement> statements, bool commits) {
  running_ = KeepOutcome(RunStatements(std::move(statements), commits));
  running_->Start();
}

Task<Status> ServerSession::KeepOutcome(Task<Status> pipeline) {
  outcome_ = co_await pipeline;
  co_return outcome_;
}

Task<Result<ResultSet>> ServerSession::Exchange(Command command, std::string_view argument,
                                                Duration patience) {
  in_exchange_ = true;
  connection_->Send(CommandPacket(command, argument));
  Result<ResultSet> reply = co_await ReadReply(command, patience);
  in_exchange_ = false;
  co_return reply;
}

Task<Status> ServerSession::RunStatements(std::vector<SqlStatement> statements, bool commits) {
  for (SqlStatement& statement : statements) {
    connection_->Send(CommandPacket(Command::kQuery, std::exchange(statement.sql, {})));
  }
  for (const SqlStatement& statement : statements) {
    const Result<ResultSet> reply = co_await ReadReply(Command::kQuery, kUsualPatience);
    Status outcome = reply.status();
    if (reply.ok() &&
        statement.expected_rows.value_or(reply->affected_rows) != reply->affected_rows) {
      outcome = statement.if_unexpected;
    }
    if (outcome.ok()) continue;
    failed_statement_ = statement;
    co_return statement.subject.empty() ? outcome : outcome.In(statement.subject);
  }
  if (!commits) co_return Status::Ok();
  const Result<ResultSet> reply = co_await Exchange(Command::kQuery, "COMMIT", kUsualPatience);
  co_return reply.status().In("at COMMIT");
}

Task<Result<ResultSet>> ServerSession::ReadReply(Command command, Duration patience) {
  const Instant deadline = waiter_.loop().Now() + patience;
  CO_TRY(co_await AwaitPongs(deadline));
  Result<ResultSet> reply = co_await connection_->ReadReply(command, deadline);
  if (!reply.ok()) co_return AsTargetError(reply.status());
  co_return reply;
}

Task<Status> ServerSession::AwaitPongs(Instant deadline) {
  for (; unanswered_pings_ > 0; --unanswered_pings_) {
    const Result<ResultSet> pong = co_await connection_->ReadReply(Command::kPing, deadline);
    if (!pong.ok()) co_return Status::Io(pong.status().ToString());
  }
  co_return Status::Ok();
}

Task<Result<std::vector<Row>>> ServerSession::ReadSomeRows(ReplyTracker& reply,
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
void ServerSession::Ping() {
  ping_timer_->Set(waiter_.loop().Now() + kPingInterval);
  if (in_exchange_ || busy()) return;
  for (; unanswered_pings_ > 0; --unanswered_pings_) {
    const Result<std::optional<Bytes>> pong = connection_->channel().TryRead();
    if (!pong.ok() || !*pong) return;
  }
  connection_->Send(CommandPacket(Command::kPing));
  ++unanswered_pings_;
}

}  // namespace binrelay
