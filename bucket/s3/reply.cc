#include "bucket/s3/reply.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>

#include "bucket/s3/address.h"

namespace binrelay::s3 {
namespace {

bool IsOneOf(std::string_view error, std::initializer_list<std::string_view> errors) {
  return std::ranges::find(errors, error) != errors.end();
}

}  // namespace

Reply::Reply(HttpResponse response, bool is_content) : HttpResponse(std::move(response)) {
  if (IsSuccess() && is_content) return;
  if (!document_.load_buffer(body.data(), body.size())) document_.reset();
  // An operation that takes long sends its 200 first, and may fail afterwards.
  if (IsSuccess() && !HasRoot("Error")) return;
  error_ = FirstOf({xml().child_value("Code"), std::to_string(status)});
}

bool Reply::RejectsCredentials() const {
  return IsOneOf(error_, {"ExpiredToken", "InvalidToken", "InvalidTokenId", "TokenRefreshRequired",
                          "InvalidAccessKeyId", "SignatureDoesNotMatch"});
}

std::string Reply::RightRegion() const {
  if (status != 301 && status != 307 && status != 400) return "";
  const std::string region = FirstOf({Header("x-amz-bucket-region"), xml().child_value("Region")});
  return IsRegionName(region) ? region : "";
}

std::optional<WallTime> Reply::RightTime() const {
  // Stores have several names for this error, and the reply to a HEAD has none.
  if (status != 400 && status != 403) return std::nullopt;
  if (const std::optional<WallTime> time = ParseTime(xml().child_value("ServerTime"))) return time;
  const std::time_t date = curl_getdate(Header("date").c_str(), nullptr);
  if (date < 0) return std::nullopt;
  return WallTime(std::chrono::seconds(date));
}

bool Reply::MayPassLater() const {
  return IsTransient() || IsOneOf(error_, {"InternalError", "SlowDown", "ServiceUnavailable",
                                           "RequestTimeout", "IncompleteBody", "BadDigest",
                                           "XAmzContentSHA256Mismatch", "NoSuchUpload", "200"});
}

Status Reply::ToStatus(std::string_view permission, const Credentials& credentials) const {
  std::string said = std::to_string(status);
  if (error_ != said) said += " " + error_;
  if (const std::string text = xml().child_value("Message"); !text.empty()) said += ": " + text;
  const std::string message = "the object store answered " +
                              Excerpt(said, {credentials.secret_key, credentials.session_token});
  if (MayPassLater()) return {kArchiveUnreachable, message};
  const std::string advice = Advice(permission, credentials);
  const Status refusal(kArchiveRefused, message);
  return advice.empty() ? refusal : refusal.Then(advice);
}

std::string Reply::Advice(std::string_view permission, const Credentials& credentials) const {
  if (RejectsCredentials()) return "Check the credentials from " + credentials.origin;
  if (error_ == "NoSuchBucket") return "Create the bucket, or correct the archive's URL";
  if (error_ == "RequestTimeTooSkewed") return "Correct this machine's clock";
  if (error_ == "InvalidObjectState") return "Restore the object from its cold storage class";
  if (status == 403) {
    return fmt::format("The credentials from {} need {}", credentials.origin, permission);
  }
  if (status / 100 == 3 || error_ == "AuthorizationHeaderMalformed") {
    return "Check AWS_REGION and the archive's endpoint";
  }
  if (status == 404 || !HasRoot("Error")) {
    return "Check that the archive's endpoint is the S3 API of the object store, and that the "
           "address style is right";
  }
  return "";
}

}  // namespace binrelay::s3
