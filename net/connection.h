#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/tls.h"
#include "net/channel.h"
#include "net/password.h"
#include "protocol/login/handshake.h"
#include "protocol/wire/commands.h"
#include "protocol/wire/replies.h"

namespace binrelay {

// A MySQL server, and how to log in to it.
struct Endpoint {
  Address address;
  std::string user;
  Password password;
  SslMode ssl_mode = SslMode::kDisabled;
  std::optional<TlsContext> tls;  // Needed unless TLS is disabled.
  Compression compression = Compression::kNone;

  Endpoint At(Address other) const;
};

struct SessionOptions {
  std::uint32_t capabilities = 0;  // Any of capability::kSessionOptions.
  std::uint8_t collation = kUtf8mb4Collation;
  std::string database;
};

// A client's connection to a MySQL server.
class Connection {
 public:
  static Task<Result<std::unique_ptr<Connection>>> Open(Runtime runtime, Endpoint endpoint,
                                                        SessionOptions options);
  Connection(Runtime runtime, const Address& address);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  // Says goodbye if it can, so that the server does not count an aborted connection.
  ~Connection();

  const Greeting& greeting() const { return greeting_; }

  // These are for short statements with small results. After an error other than Code::kServer the
  // connection is of no further use.
  Task<Result<ResultSet>> Query(std::string sql);
  Task<Result<ResultSet>> Request(std::string command);

  // Sends a command, and leaves its reply to be read by ReadReply() or from channel(). Several may
  // be sent before the first reply is read.
  void Send(Bytes command);
  // The same for a query, which is not copied.
  void SendQuery(std::string sql);
  Task<Result<ResultSet>> ReadReply(Command command, Instant deadline);
  Channel& channel() { return channel_; }

 private:
  Task<Result<Bytes>> ReadGreeting();
  Task<Status> LogIn(const Endpoint& endpoint, const SessionOptions& options);
  Result<std::uint32_t> ChooseCapabilities(const Endpoint& endpoint) const;
  Task<Status> Authenticate(LoginRequest request, std::string password, Instant deadline);

  Scheduler& scheduler_;
  Channel channel_;
  Greeting greeting_;
  bool may_quit_ = false;
};

// Whether a server has turned down the account itself, so that trying again is of no use.
bool IsLoginRefusal(const Status& error);

// A string literal that means the same under every sql_mode. Only for text without backslashes.
std::string QuoteString(std::string_view text);

}  // namespace binrelay
