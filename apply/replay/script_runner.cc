#include "apply/replay/script_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::uint32_t kMultiStatements = 1U << 16;
constexpr std::size_t kScriptPacketBytes = std::size_t{64} << 10;

}  // namespace

Result<std::unique_ptr<ScriptRunner>> ScriptRunner::Open(Waiter& waiter, const Endpoint& endpoint) {
  const SessionOptions options{.capabilities = kMultiStatements | capability::kMultiResults};
  TRY_ASSIGN(auto connection,
             waiter.Await(Connection::Open(waiter.loop().runtime(), endpoint, options)));
  auto runner = std::make_unique<ScriptRunner>(waiter, std::move(connection));
  TRY_ASSIGN(const ResultSet limit, runner->RunAlone("SELECT @@max_allowed_packet AS bytes"));
  runner->packet_limit_ = ParseUnsigned(limit.Text(0, "bytes")).value_or(SIZE_MAX);
  return runner;
}

void ScriptRunner::SetSubject(ScriptSubject subject) {
  subject_ = std::move(subject);
  if (open_.statements > 0) open_.subjects.emplace_back(open_.statements, subject_);
}

Status ScriptRunner::Add(std::string_view sql) {
  TRY(CheckFits(sql.size()));
  if (open_.payload.size() + sql.size() + 1 >= std::min(kScriptPacketBytes, packet_limit_)) {
    TRY(Send());
  }
  if (open_.statements++ == 0) {
    open_.payload = CommandPacket(Command::kQuery);
    open_.subjects = {{0, subject_}};
  } else {
    open_.payload += ';';
  }
  open_.payload += sql;
  return Status::Ok();
}

Result<ResultSet> ScriptRunner::RunAlone(std::string_view sql, std::uint16_t tolerated) {
  TRY(CheckFits(sql.size()));
  return Exchange(Command::kQuery, sql, tolerated);
}

Status ScriptRunner::Use(std::string_view database, std::uint16_t tolerated) {
  return Exchange(Command::kUseDatabase, database, tolerated).status();
}

Status ScriptRunner::Finish() {
  TRY(Send());
  return Send();
}

// Waits for the last packet's outcome, and sends the open one.
Status ScriptRunner::Send() {
  if (failure_.ok()) failure_ = waiter_.Await(ReadOutcomes());
  TRY(failure_);
  sent_ = std::exchange(open_, {});
  if (sent_.statements == 0) return Status::Ok();
  connection_->Send(std::exchange(sent_.payload, {}));
  // If this fails, so does the next read, perhaps with the server's reason.
  std::ignore = waiter_.Await(connection_->channel().FlushFully(kNever));
  return Status::Ok();
}

// It counts the replies, since a BINLOG statement clears the flag that says that more will follow.
Task<Status> ScriptRunner::ReadOutcomes() {
  for (std::size_t statement = 0; statement < sent_.statements; ++statement) {
    const Result<Bytes> reply = co_await connection_->channel().Read(kNever);
    if (reply.ok() && IsOkPacket(*reply)) continue;
    for (const auto& [first, subject] : sent_.subjects) {
      if (first <= statement) failed_ = subject;
    }
    if (!reply.ok()) co_return reply.status();
    co_return IsErrPacket(*reply)
        ? ParseErrPacket(*reply)
        : Status::Protocol("the target's reply is neither OK nor an error");
  }
  co_return Status::Ok();
}

Result<ResultSet> ScriptRunner::Exchange(Command command, std::string_view argument,
                                         std::uint16_t tolerated) {
  TRY(Finish());
  connection_->Send(CommandPacket(command, argument));
  Result<ResultSet> reply = waiter_.Await(connection_->ReadReply(command, kNever));
  if (tolerated != 0 && reply.status().server_errno() == tolerated) return ResultSet();
  return reply;
}

Status ScriptRunner::CheckFits(std::size_t bytes) const {
  if (bytes + 1 < packet_limit_) return Status::Ok();
  return Status::Diverged(
      fmt::format("the transaction needs a statement of {} bytes, but the target's "
                  "max_allowed_packet is {}. Raise max_allowed_packet, or use --listen",
                  bytes, packet_limit_));
}

}  // namespace binrelay
