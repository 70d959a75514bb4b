#include "proxy/server/session.h"

#include "protocol/wire/replies.h"
#include "protocol/wire/server_errors.h"
#include "proxy/dump/dump.h"
#include "proxy/server/conversation.h"
#include "proxy/server/login.h"

namespace binrelay {
namespace {

// How long a client may take to read what is already queued, and the reason after it.
constexpr Duration kFarewellTimeout = std::chrono::seconds(60);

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

// A dump lasts, so it begins only once the memory of the login and the conversation is freed.
Task<Status> Session::Serve() {
  const Result<std::optional<DumpOrder>> order = co_await Converse();
  if (!order.ok() || !*order) co_return order.status();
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
  co_return co_await ServeDump(dump, **order);
}

Task<Result<std::optional<DumpOrder>>> Session::Converse() {
  const Instant now = context_.runtime.scheduler.Now();
  Gate& gate = *context_.policy.gate;
  CO_TRY_ASSIGN(pass_, gate.Admit(host_, now));
  const Visitor visitor{channel_, *pass_, host_, client_.id(), now + gate.limits().login_timeout};
  CO_TRY(co_await AwaitSource(now + gate.limits().login_timeout / 2));
  greeted_ = true;
  const Result<LoggedIn> login = co_await LogIn(context_, visitor);
  CO_TRY(login.status());
  Conversation conversation(context_, visitor, client_, *login, log_);
  co_return co_await conversation.Run();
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
  closing_ = true;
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
    const Instant deadline = context_.runtime.scheduler.Now() + kFarewellTimeout;
    reason = co_await channel_.FlushFully(reason.ok() ? kNever : deadline);
  }
  on_closed_();
  co_return reason;
}

}  // namespace binrelay
