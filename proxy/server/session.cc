#include "proxy/server/session.h"

#include "protocol/wire/replies.h"
#include "protocol/wire/server_errors.h"
#include "proxy/dump/dump.h"
#include "proxy/server/command_phase.h"
#include "proxy/server/login.h"

namespace binrelay {
namespace {

// How long a client may take to read what is already queued, and the reason after it.
constexpr Duration kCloseTimeout = std::chrono::seconds(60);

}  // namespace

Session::Session(const ServerContext& context, std::unique_ptr<Transport> transport,
                 const Address& peer, Clients::Disconnect disconnect,
                 std::function<void()> on_closed)
    : context_(context),
      host_(peer.host),
      log_(context.log.About("client " + peer.HostText(), ":" + std::to_string(peer.port))),
      channel_(context.runtime.scheduler, std::move(transport), kLoginPayloadLimit),
      client_(context.relay.clients, peer, std::move(disconnect)),
      on_closed_(std::move(on_closed)),
      task_(Run()) {
  client_.Update([&](ClientInfo& self) { self.since = context.runtime.scheduler.WallNow(); });
  task_.Start();
}

void Session::End(Status reason) {
  if (closing_ && reason.code() == Status::Code::kServer) return;
  task_ = Close(std::move(reason));
  task_.Start();
}

Task<Status> Session::Run() {
  const Status reason = co_await Serve();
  co_return co_await Close(reason);
}

// A dump lasts, so it begins only once the memory of the login and the command phase is freed.
Task<Status> Session::Serve() {
  const Result<std::optional<DumpParameters>> params = co_await LogInAndRunCommands();
  if (!params.ok() || !*params) co_return params.status();
  const Wakeups::Subscription subscription(context_.wakeups, channel_.signal());
  const RelayParts& relay = context_.relay;
  const DumpContext dump{context_.runtime.scheduler,
                         relay.info,
                         relay.mirror,
                         relay.meters.sent_bytes,
                         channel_,
                         relay.clients,
                         client_,
                         log_};
  co_return co_await ServeDump(dump, **params);
}

Task<Result<std::optional<DumpParameters>>> Session::LogInAndRunCommands() {
  const Instant now = context_.runtime.scheduler.Now();
  ConnectionLimiter& limiter = *context_.policy.limiter;
  CO_TRY_ASSIGN(permit_, limiter.Admit(host_, now));
  const IncomingClient incoming{channel_, *permit_, host_, client_.id(),
                                now + limiter.limits().login_timeout};
  CO_TRY(co_await AwaitSource(now + limiter.limits().login_timeout / 2));
  greeted_ = true;
  const Result<LoggedIn> login = co_await LogIn(context_, incoming);
  CO_TRY(login.status());
  CommandPhase commands(context_, incoming, client_, *login, log_);
  co_return co_await commands.Run();
}

// Until the relay has once reached its source, it does not know which server to greet as.
Task<Status> Session::AwaitSource(Instant deadline) {
  const Mirror& mirror = context_.relay.mirror;
  const Wakeups::Subscription subscription(context_.wakeups, channel_.signal());
  while (mirror.profile.Get() == nullptr || mirror.view.Get()->empty()) {
    if (context_.runtime.scheduler.Now() >= deadline) {
      co_return Status::Server(er::kCannotReachSource, "binrelay has not reached its source yet");
    }
    co_await channel_.signal().Wait(deadline);
  }
  co_return Status::Ok();
}

Task<Status> Session::Close(Status reason) {
  if (!std::exchange(closing_, true)) {
    const std::string why =
        reason.ok() ? "the client had read all that it asked for" : reason.ToString();
    if (client_.NoteDeparture(context_.runtime.scheduler.WallNow(), why))
      log_.Info("the replica has left: " + why);
  }
  const bool is_fault = !reason.ok() && reason.code() != Status::Code::kIo;
  if (is_fault) {
    ++context_.relay.meters.client_errors;
    log_.Warning(reason.ToString());
    if (reason.server_errno() == 0) {
      reason = Status::Server(er::kMalformedPacket, std::string(reason.message()));
    }
    channel_.Write(greeted_ ? ErrPacket(reason) : EarlyErrPacket(reason));
  } else {
    log_.Debug("closed: " + reason.ToString());
  }
  if (reason.code() != Status::Code::kIo) {
    const Instant deadline = context_.runtime.scheduler.Now() + kCloseTimeout;
    reason = co_await channel_.FlushFully(reason.ok() ? kNever : deadline);
  }
  on_closed_();
  co_return reason;
}

}  // namespace binrelay
