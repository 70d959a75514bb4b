#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "net/channel.h"
#include "proxy/dump/parameters.h"
#include "proxy/server/context.h"

namespace binrelay {

// One client's connection, from its admission to its last packet.
class Session {
 public:
  // `disconnect` must lead to End() on this loop. `on_closed` is called when the session may be
  // destroyed, though not from within that call.
  Session(const ServerContext& context, std::unique_ptr<Transport> transport, const Address& peer,
          Clients::Disconnect disconnect, std::function<void()> on_closed);

  // Cancels whatever the session is doing, and closes it for this reason.
  void End(Status reason);

 private:
  Task<Status> Run();
  Task<Status> Serve();
  Task<Result<std::optional<DumpParameters>>> LogInAndRunCommands();
  Task<Status> AwaitSource(Instant deadline);
  Task<Status> Close(Status reason);

  const ServerContext& context_;
  std::string host_;
  Log log_;
  Channel channel_;
  Clients::Entry client_;
  std::unique_ptr<ConnectionLimiter::Permit> permit_;
  std::function<void()> on_closed_;
  bool greeted_ = false;
  bool closing_ = false;
  Task<Status> task_;
};

}  // namespace binrelay
