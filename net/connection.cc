#include "net/connection.h"

#include <algorithm>
#include <array>

#include "protocol/login/client_login.h"
#include "protocol/wire/commands.h"
#include "protocol/wire/reply_tracker.h"

namespace binrelay {
namespace {

using std::chrono::seconds;

constexpr Duration kGreetingTimeout = seconds(3);
constexpr Duration kReplyTimeout = seconds(10);
constexpr std::size_t kLoginPayloadLimit = std::size_t{64} << 10;
constexpr std::size_t kResultLimit = std::size_t{256} << 20;

Status AddToResult(ReplyTracker::Part part, Bytes payload, ResultSet& result) {
  if (part == ReplyTracker::Part::kError) return ParseErrPacket(payload);
  if (part == ReplyTracker::Part::kColumn) {
    if (!result.rows.empty()) return Status::Protocol("the reply has several result sets");
    TRY_ASSIGN(result.columns.emplace_back(), ParseColumn(payload));
  } else if (part == ReplyTracker::Part::kRow) {
    TRY_ASSIGN(result.rows.emplace_back(), ParseRow(payload, result.columns.size()));
  } else if (IsOkPacket(payload)) {
    result.affected_rows = ByteReader(payload.substr(1)).Lenenc();
  }
  return Status::Ok();
}

}  // namespace

Endpoint Endpoint::At(Address other) const {
  Endpoint moved = *this;
  moved.address = std::move(other);
  return moved;
}

Task<Result<std::unique_ptr<Connection>>> Connection::Open(Runtime runtime, Endpoint endpoint,
                                                           SessionOptions options) {
  auto connection = std::make_unique<Connection>(runtime, endpoint.address);
  CO_TRY(co_await connection->LogIn(endpoint, options));
  co_return std::move(connection);
}

Connection::Connection(Runtime runtime, const Address& address)
    : scheduler_(runtime.scheduler),
      channel_(runtime.scheduler, runtime.network.Connect(address), kLoginPayloadLimit) {}

Connection::~Connection() {
  if (may_quit_) Send(CommandPacket(Command::kQuit));
}

// An address may swallow the connection, or accept it with no server behind it.
Task<Result<Bytes>> Connection::ReadGreeting() {
  while (true) {
    const Result<Bytes> hello = co_await channel_.Read(scheduler_.Now() + kGreetingTimeout);
    if (hello.ok() || !channel_.TryNextAddress()) co_return hello;
  }
}

Task<Status> Connection::LogIn(const Endpoint& endpoint, const SessionOptions& options) {
  const Result<Bytes> hello = co_await ReadGreeting();
  CO_TRY(hello.status());
  CO_TRY_ASSIGN(greeting_, ParseGreeting(*hello));
  LoginRequest request{
      .collation = options.collation, .user = endpoint.user, .database = options.database};
  CO_TRY_ASSIGN(request.capabilities, ChooseCapabilities(endpoint));
  request.capabilities |= options.capabilities;
  if (!options.database.empty()) request.capabilities |= capability::kWithDatabase;

  const Instant deadline = scheduler_.Now() + kReplyTimeout;
  if ((request.capabilities & capability::kSsl) != 0) {
    channel_.Write(EncodeTlsRequest(request));
    CO_TRY(co_await channel_.StartTls(*endpoint.tls, endpoint.address.host, deadline));
  }
  CO_TRY(co_await Authenticate(request, endpoint.password.text(), deadline));
  channel_.StartCompression(endpoint.compression, request.zstd_level);
  channel_.set_payload_limit(kMaxPayloadBytes);
  may_quit_ = true;
  co_return Status::Ok();
}

Result<std::uint32_t> Connection::ChooseCapabilities(const Endpoint& endpoint) const {
  const auto offered = [this](std::uint32_t flag) { return (greeting_.capabilities & flag) != 0; };
  std::uint32_t chosen = capability::kBasic;
  if (endpoint.ssl_mode != SslMode::kDisabled && offered(capability::kSsl)) {
    chosen |= capability::kSsl;
  } else if (endpoint.ssl_mode > SslMode::kPreferred) {
    return Status::Io("ssl-mode requires TLS, and the server does not offer it");
  }
  if (endpoint.compression == Compression::kNone) return chosen;
  const bool is_zlib = endpoint.compression == Compression::kZlib;
  const std::uint32_t flag = is_zlib ? capability::kZlib : capability::kZstd;
  if (offered(flag)) return chosen | flag;
  return Status::Io(is_zlib ? "the server does not offer zlib compression"
                            : "the server does not offer zstd compression");
}

Task<Status> Connection::Authenticate(LoginRequest request, std::string password,
                                      Instant deadline) {
  ClientLogin login(greeting_, password, channel_.tls() != nullptr);
  login.Sign(request);
  channel_.Write(EncodeLoginRequest(request));
  while (!login.accepted()) {
    channel_.Flush();
    CO_TRY_ASSIGN(const Bytes payload, co_await channel_.Read(deadline));
    CO_TRY_ASSIGN(const std::optional<std::string> answer, login.OnPacket(payload));
    if (answer) channel_.Write(*answer);
  }
  co_return Status::Ok();
}

Task<Result<ResultSet>> Connection::Query(std::string sql) {
  sql.insert(0, CommandPacket(Command::kQuery));
  return Request(std::move(sql));
}

Task<Result<ResultSet>> Connection::Request(std::string command) {
  Send(command);
  co_return co_await ReadReply(static_cast<Command>(command.front()),
                               scheduler_.Now() + kReplyTimeout);
}

Task<Result<ResultSet>> Connection::ReadReply(Command command, Instant deadline) {
  ResultSet result;
  std::size_t bytes = 0;
  for (ReplyTracker reply(command); !reply.done();) {
    CO_TRY_ASSIGN(const Bytes payload, co_await channel_.Read(deadline));
    CO_TRY_ASSIGN(const ReplyTracker::Part part, reply.OnPacket(payload));
    may_quit_ = reply.done();
    bytes += payload.size() + sizeof(Cell) * (1 + result.columns.size());
    if (bytes > kResultLimit)
      co_return Status::Protocol("the reply is larger than the limit of " +
                                 std::to_string(kResultLimit >> 20) + " MiB");
    CO_TRY(AddToResult(part, payload, result));
  }
  co_return result;
}

void Connection::Send(Bytes command) {
  // No goodbye until the reply is read. Unread, it would hide the close from a statement that
  // waits, and a semi-sync source reads whatever follows a dump request as an acknowledgement.
  may_quit_ = false;
  channel_.StartCommand();
  channel_.Write(command);
  channel_.Flush();
}

void Connection::SendQuery(std::string sql) {
  may_quit_ = false;
  channel_.StartCommand();
  channel_.Write(static_cast<char>(Command::kQuery), std::move(sql));
  channel_.Flush();
}

bool IsLoginRefusal(const Status& error) {
  // clang-format off
  constexpr auto kRefusals = std::to_array<std::uint16_t>({
      1044, 1045, 1130, 1698,        // The password is wrong, or no account matches.
      1862, 3118, 3955, 4150, 4151,  // The password has expired, or the account is locked.
  });
  // clang-format on
  return std::ranges::count(kRefusals, error.server_errno()) > 0;
}

std::string QuoteString(std::string_view text) {
  std::string literal = "'";
  for (const char c : text) literal.append(c == '\'' ? 2 : 1, c);
  return literal + "'";
}

}  // namespace binrelay
