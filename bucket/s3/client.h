#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "bucket/s3/address.h"
#include "bucket/s3/credential_chain.h"
#include "bucket/s3/reply.h"
#include "bucket/s3_bucket.h"

namespace binrelay::s3 {

// One operation of the S3 API.
struct Request {
  std::string method = "GET";
  std::string key;  // With the prefix. Empty for an operation on the bucket.
  Query query;
  Headers headers;
  Bytes body;
  std::optional<ByteRange> range;

  std::string_view permission;  // What it needs, to name in a refusal.
  // Errors that the caller deals with, by name or by status in digits.
  std::set<std::string> expected_errors;
  // Whether a successful reply has all that it should. If not, the request is sent again.
  std::function<bool(const Reply&)> is_whole;
  bool is_slow = false;  // Whether the server may work for long without a word.
  bool is_retried = true;
};

// Signs and sends requests to one bucket, and retries them for a few seconds. It learns the
// bucket's region and the server's time from refusals. Any thread may call it.
class Client {
 public:
  Client(Address address, const Profile& profile, bool uses_roles, const S3Options& options);

  // Returns a success or an expected error. Fails with kArchiveUnreachable or kArchiveRefused.
  Result<Reply> Send(const Request& request);
  void Cancel() { cancellation_.Cancel(); }

  const std::string& prefix() const { return address_.prefix; }
  // The s3:// URL of a key, for messages.
  std::string NameOf(const std::string& key) const;

 private:
  // What one try was signed with.
  struct Signer {
    Credentials credentials;
    std::string region;
    WallTime time;
  };

  // Tries once, and again whenever a refusal shows how to sign better.
  Result<Reply> Try(const Request& request, const Headers& digests, Duration stall_timeout);
  Result<Reply> Exchange(const Request& request, const Headers& digests, const Signer& signer,
                         Duration stall_timeout);
  Result<Signer> CurrentSigner();
  // Returns whether the error has taught something that makes another try worthwhile.
  bool LearnFrom(const Reply& reply, const Signer& signer);
  WallTime ServerTime() const { return clock_() + clock_offset_.load(); }

  const Address address_;
  const Duration stall_timeout_;
  const Duration first_backoff_;
  const std::function<WallTime()> clock_;
  Cancellation cancellation_;
  HttpClient http_;
  const CredentialChain chain_;
  CredentialCache credentials_;

  std::atomic<Duration> clock_offset_{};
  std::mutex mutex_;
  std::string region_;
};

}  // namespace binrelay::s3
