#include "bucket/s3/client.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/text.h"
#include "bucket/s3/signature.h"

namespace binrelay::s3 {
namespace {

constexpr int kMaxTries = 5;
// The region, the time and the credentials may each be wrong.
constexpr int kMaxCorrections = 3;
// S3 allows 15 minutes, and other stores less.
constexpr Duration kToleratedSkew = std::chrono::minutes(1);
// A slow operation gets this many times the usual stall timeout.
constexpr int kSlowFactor = 15;

// Between half of `longest` and all of it, so that clients do not come back together.
Duration Jittered(Duration longest) {
  return longest / 2 + longest * Load<std::uint8_t>(RandomBytes(1).data()) / 512;
}

}  // namespace

Client::Client(Address address, const Profile& profile, bool uses_roles, const S3Options& options)
    : address_(std::move(address)),
      stall_timeout_(options.stall_timeout),
      first_backoff_(options.first_backoff),
      clock_(options.clock),
      http_(FirstOf({options.environment.Get("AWS_CA_BUNDLE"), profile.Get("ca_bundle")}),
            cancellation_),
      chain_(options.environment, address_.region, uses_roles, http_, cancellation_),
      credentials_([this] { return chain_.Fetch(); }),
      region_(address_.region) {}

std::string Client::NameOf(const std::string& key) const {
  return Printable(fmt::format("s3://{}/{}", address_.bucket, key));
}

Result<Reply> Client::Send(const Request& request) {
  using Clock = std::chrono::steady_clock;
  const Headers digests = DigestHeaders(request.body);
  const Duration stall_timeout = stall_timeout_ * (request.is_slow ? kSlowFactor : 1);
  Result<Reply> reply = Try(request, digests, stall_timeout);
  // Counted from the first failure, so that a long transfer is retried too.
  const Clock::time_point deadline = Clock::now() + stall_timeout_;
  Duration backoff = first_backoff_;
  for (int tries = 1; tries < kMaxTries && Clock::now() < deadline; ++tries, backoff *= 2) {
    if (!request.is_retried || !reply.status().Is(kArchiveUnreachable)) break;
    TRY(cancellation_.Sleep(Jittered(backoff)));
    // The first try gives up early on a dead connection. The others allow for a slow store.
    reply = Try(request, digests, stall_timeout * 2);
  }
  if (reply.ok()) return reply;
  return reply.status().In(request.key.empty() ? "listing " + NameOf(prefix())
                                               : request.method + " " + NameOf(request.key));
}

Result<Reply> Client::Try(const Request& request, const Headers& digests, Duration stall_timeout) {
  TRY(cancellation_.Check());
  for (int corrections = 0;; ++corrections) {
    TRY_ASSIGN(const Signer signer, CurrentSigner());
    TRY_ASSIGN(Reply reply, Exchange(request, digests, signer, stall_timeout));
    if (reply.error().empty()) {
      if (!request.is_whole || request.is_whole(reply)) return reply;
      return Status(kArchiveUnreachable,
                    "the reply is cut short, or is not from S3. If this keeps happening, check "
                    "that the archive's endpoint is the S3 API of the object store");
    }
    if (request.expected_errors.contains(reply.error()) ||
        request.expected_errors.contains(std::to_string(reply.status))) {
      return reply;
    }
    if (corrections == kMaxCorrections || !LearnFrom(reply, signer)) {
      return reply.ToStatus(request.permission, signer.credentials);
    }
  }
}

Result<Reply> Client::Exchange(const Request& request, const Headers& digests, const Signer& signer,
                               Duration stall_timeout) {
  HttpRequest http{.method = request.method,
                   .url = address_.UrlOf(request.key, signer.region),
                   .headers = request.headers,
                   .body = request.body,
                   .range = request.range,
                   .stall_timeout = stall_timeout};
  http.url.query = EncodeQuery(request.query);
  http.headers.insert(digests.begin(), digests.end());
  Sign(http, signer.credentials, signer.region, signer.time);
  TRY_ASSIGN(HttpResponse response, http_.Send(http));
  return Reply(std::move(response), request.method == "GET" && !request.key.empty());
}

Result<Client::Signer> Client::CurrentSigner() {
  TRY_ASSIGN(Credentials credentials, credentials_.Get(ServerTime()));
  const std::scoped_lock lock(mutex_);
  return Signer{std::move(credentials), region_, ServerTime()};
}

bool Client::LearnFrom(const Reply& reply, const Signer& signer) {
  if (const std::string region = reply.RightRegion(); !region.empty() && region != signer.region) {
    const std::scoped_lock lock(mutex_);
    region_ = region;
    return true;
  }
  if (const std::optional<WallTime> time = reply.RightTime();
      time && std::chrono::abs(*time - signer.time) > kToleratedSkew) {
    clock_offset_ = *time - clock_();
    return true;
  }
  // Keys that lack a permission may have been replaced too, and a HEAD does not say what is wrong.
  if (!reply.RejectsCredentials() && reply.status != 403 && reply.error() != "400") return false;
  credentials_.Discard(signer.credentials);
  if (reply.error() == "AccessDenied") return false;
  const Result<Credentials> renewed = credentials_.Get(ServerTime());
  return !renewed.ok() || *renewed != signer.credentials;
}

}  // namespace binrelay::s3
