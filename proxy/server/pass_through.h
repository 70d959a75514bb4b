#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "net/connection.h"
#include "proxy/server/context.h"
#include "proxy/server/login.h"

namespace binrelay {

// One client's own connection to the source, opened when it first needs one.
class PassThrough {
 public:
  PassThrough(const ServerContext& context, const LoggedIn& login);

  bool is_open() const { return source_ != nullptr; }
  // The status flags of the source's last reply.
  std::optional<std::uint16_t> status() const { return status_; }

  // Keeps a SET that the relay answered, to repeat it when the connection is opened.
  void Remember(std::string_view setting);
  // The error is for the client, whose own connection is unharmed.
  Task<Status> Open(std::string database);
  // Sends a command and streams the reply to `client`. Yields whether the command succeeded. After
  // an error the session's state on the source is lost, so the client must be disconnected.
  Task<Result<bool>> Forward(Bytes command, Channel& client);
  // Closes the connection and forgets the settings.
  void Reset();

 private:
  Status CheckAllowed() const;
  Task<Status> Replay(Connection& source);

  const ServerContext& context_;
  bool allowed_;
  std::string user_;
  SessionOptions options_;
  std::vector<std::string> settings_;
  std::size_t setting_bytes_ = 0;
  std::unique_ptr<Connection> source_;
  std::optional<std::uint16_t> status_;
};

}  // namespace binrelay
