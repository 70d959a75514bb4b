#include "proxy/server/login.h"

#include <fmt/core.h>

#include "protocol/login/server_login.h"
#include "protocol/wire/server_errors.h"

namespace binrelay {
namespace {

using Verdict = ServerLogin::Verdict;

// Printable, since some clients treat the nonce as a C string.
std::string NewNonce() {
  std::string nonce = RandomBytes(kNonceBytes);
  for (char& c : nonce) c = static_cast<char>('%' + static_cast<unsigned char>(c) % 90);
  return nonce;
}

Greeting NewGreeting(const ServerContext& context, std::uint32_t connection_id) {
  const auto profile = context.relay.mirror.profile.Get();
  const bool is_mysql = profile->flavor() == Flavor::kMySql;
  const bool is_modern = is_mysql && profile->version_number() >= 80000;
  std::uint32_t offered = capability::kBasic | capability::kSessionOptions |
                          capability::kWithDatabase | capability::kAttributes | capability::kZlib |
                          capability::kZstd;
  if (context.policy.tls) offered |= capability::kSsl;
  if (!is_mysql) offered &= ~capability::kLongPassword;
  return {.version = profile->greeting_version,
          .connection_id = connection_id,
          .nonce = NewNonce(),
          .capabilities = offered,
          .plugin = std::string(is_modern ? kCachingSha2Password : kNativePassword)};
}

// A client that is offered TLS insists on it. Those that come with a source that predates TLS 1.2
// would therefore be locked out, though they could connect in plain text.
TlsContext ChooseTls(const ServerContext& context) {
  const AccessPolicy& policy = context.policy;
  const auto profile = context.relay.mirror.profile.Get();
  const bool source_is_old = profile->Get("tls_version").ends_with("TLSv1.1");
  return source_is_old && !policy.require_tls ? policy.tls->WithOldVersions() : *policy.tls;
}

Task<Result<LoginRequest>> ReadRequest(const ServerContext& context, const IncomingClient& incoming,
                                       const Greeting& greeting) {
  Channel& channel = incoming.channel;
  CO_TRY_ASSIGN(Bytes payload, co_await channel.Read(incoming.deadline));
  if (IsTlsRequest(payload) && context.policy.tls) {
    const TlsContext tls = ChooseTls(context);
    CO_TRY(co_await channel.StartTls(tls, incoming.host, incoming.deadline));
    CO_TRY_ASSIGN(payload, co_await channel.Read(incoming.deadline));
  }
  CO_TRY_ASSIGN(LoginRequest request, ParseLoginRequest(payload, greeting.capabilities));
  if (context.policy.require_tls && channel.tls() == nullptr) {
    co_return Status::Server(er::kSecureTransportRequired,
                             "Connections using insecure transport are prohibited: this relay "
                             "requires TLS");
  }
  co_return request;
}

Task<Result<bool>> Authenticate(const ServerContext& context, const IncomingClient& incoming,
                                const Greeting& greeting, const LoginRequest& request,
                                const Account& account) {
  Channel& channel = incoming.channel;
  ServerLogin login(account.verifier, greeting.nonce, channel.tls() != nullptr,
                    context.policy.password_key);
  ServerLogin::Step step = login.Start(request);
  while (step.verdict == Verdict::kPending) {
    channel.Write(*step.send);
    channel.Flush();
    CO_TRY_ASSIGN(const Bytes payload, co_await channel.Read(incoming.deadline));
    step = login.OnPacket(payload);
  }
  // Connections that were opened before a block must not go on guessing.
  CO_TRY(incoming.permit.CheckNotBlocked(context.runtime.scheduler.Now()));
  if (step.send) channel.Write(*step.send);
  if (step.verdict != Verdict::kCheckPassword) co_return step.verdict == Verdict::kAccepted;

  std::function<bool()> check = [verifier = account.verifier, password = login.password()] {
    return verifier.AcceptsPassword(password);
  };
  const bool accepted = co_await RunOffLoop(context.runtime.scheduler, std::move(check));
  if (accepted) context.policy.accounts->Remember(account.user, login.password());
  co_return accepted;
}

}  // namespace

Task<Result<LoggedIn>> LogIn(ServerContext context, const IncomingClient& incoming) {
  const Greeting greeting = NewGreeting(context, incoming.connection_id);
  incoming.channel.Write(EncodeGreeting(greeting));
  incoming.channel.Flush();
  LoggedIn result;
  CO_TRY_ASSIGN(result.request, co_await ReadRequest(context, incoming, greeting));
  const LoginRequest& request = result.request;
  const Account account = context.policy.accounts->Find(request.user);
  CO_TRY_ASSIGN(const bool accepted,
                co_await Authenticate(context, incoming, greeting, request, account));
  incoming.permit.RecordLogin(accepted, context.runtime.scheduler.Now());
  if (!accepted) {
    co_return Status::Server(er::kAccessDenied,
                             fmt::format("Access denied for user '{}'@'{}' (using password: {})",
                                         request.user.substr(0, 128), incoming.host,
                                         request.proof.empty() ? "NO" : "YES"));
  }
  result.pass_through = account.pass_through;
  result.is_admin = account.is_admin;
  co_return result;
}

}  // namespace binrelay
