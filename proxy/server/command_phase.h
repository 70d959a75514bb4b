#pragma once

#include <optional>
#include <string>

#include "protocol/wire/commands.h"
#include "proxy/dump/parameters.h"
#include "proxy/server/context.h"
#include "proxy/server/login.h"
#include "proxy/server/pass_through.h"
#include "proxy/sql/answer.h"

namespace binrelay {

// A logged-in client's commands, up to its goodbye or its request for a dump.
class CommandPhase {
 public:
  CommandPhase(const ServerContext& context, const IncomingClient& incoming, Clients::Entry& client,
               const LoggedIn& login, Log log);

  // Starts by confirming the login, and gives nothing after a goodbye. A MySQL error that ends it
  // is for the caller to send.
  Task<Result<std::optional<DumpParameters>>> Run();

 private:
  Task<Result<Bytes>> ReadCommand();
  Task<Status> Execute(Bytes command);
  Task<Status> Query(std::string sql);
  Task<Status> UseDatabase(Bytes command);
  Task<Status> Prepare(Bytes command);
  Task<Status> Forward(Bytes command);
  Task<Status> SendRows(const Answer& answer);
  Result<std::optional<DumpParameters>> ReadDumpCommand(Bytes command);
  Status Register(Bytes command);
  Status Kill(Bytes command);
  void ResetSession();
  void SendStatistics();

  // Sends OK or the error. The session goes on either way.
  Status Reply(const Status& outcome);
  std::uint16_t StatusFlags() const;
  void SetActivity(ClientInfo::Activity activity);

  const ServerContext& context_;
  Channel& channel_;
  Clients::Entry& client_;
  LoginRequest login_;
  PurgeCall purge_;  // Null unless the account is an admin.
  Log log_;
  SqlSession session_;
  PassThrough pass_through_;
};

}  // namespace binrelay
