#include "bucket/s3/signature.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/crypto.h"
#include "base/text.h"

namespace binrelay::s3 {
namespace {

constexpr const char* kAlgorithm = "AWS4-HMAC-SHA256";
constexpr const char* kBodyHash = "x-amz-content-sha256";

std::string HmacSha256(Bytes key, Bytes message) {
  std::string mac(SHA256_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), Unsigned(message), message.size(),
       UnsignedBuffer(mac), nullptr);
  return mac;
}

// 20240301T120000Z
std::string Timestamp(WallTime time) {
  std::string text = FormatTime(time);
  text.resize(text.find('.'));
  std::erase_if(text, [](char c) { return c == '-' || c == ':'; });
  return text + "Z";
}

}  // namespace

Headers DigestHeaders(Bytes body) {
  Headers headers = {{kBodyHash, ToHex(Sha256(body))}};
  if (body.empty()) return headers;
  // A bucket with Object Lock demands this one. OpenSSL in FIPS mode has no MD5.
  std::string md5(16, '\0');
  if (EVP_Digest(body.data(), body.size(), UnsignedBuffer(md5), nullptr, EVP_md5(), nullptr) == 1) {
    headers["content-md5"] = ToBase64(md5);
  } else {
    ERR_clear_error();
  }
  return headers;
}

void Sign(HttpRequest& request, const Credentials& credentials, const std::string& region,
          WallTime now) {
  const std::string timestamp = Timestamp(now);
  Headers& headers = request.headers;
  headers["host"] = request.url.Authority();
  headers["x-amz-date"] = timestamp;
  if (!credentials.session_token.empty()) {
    headers["x-amz-security-token"] = credentials.session_token;
  }

  std::string lines;
  std::vector<std::string> names;
  for (const auto& [name, value] : headers) {
    lines += name + ":" + value + "\n";
    names.push_back(name);
  }
  const std::string signed_headers = Join(names, ";");
  const std::string canonical_request = Join({request.method, request.url.path, request.url.query,
                                              lines, signed_headers, headers[kBodyHash]},
                                             "\n");

  const std::string scope = fmt::format("{}/{}/s3/aws4_request", timestamp.substr(0, 8), region);
  std::string key = "AWS4" + credentials.secret_key;
  for (const std::string_view part : Split(scope, '/')) key = HmacSha256(key, part);
  const std::string string_to_sign =
      Join({kAlgorithm, timestamp, scope, ToHex(Sha256(canonical_request))}, "\n");
  headers["authorization"] = fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}",
                                         kAlgorithm, credentials.access_key, scope, signed_headers,
                                         ToHex(HmacSha256(key, string_to_sign)));
}

}  // namespace binrelay::s3
