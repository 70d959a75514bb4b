#include <curl/curl.h>
#include <fmt/core.h>

#include "base/c_handle.h"
#include "cli/monitor/http.h"

namespace binrelay {
namespace {

constexpr long kConnectSeconds = 5;
constexpr long kReplySeconds = 10;
constexpr std::size_t kMaxReplyMebibytes = 32;

struct HttpReply {
  bool IsTooLarge() const { return bytes > kMaxReplyMebibytes << 20; }

  static std::size_t OnHeader(char* /*data*/, std::size_t /*one*/, std::size_t size, void* self) {
    auto* const reply = static_cast<HttpReply*>(self);
    reply->bytes += size;
    return reply->IsTooLarge() ? CURL_WRITEFUNC_ERROR : size;
  }

  static std::size_t OnBody(char* data, std::size_t one, std::size_t size, void* self) {
    static_cast<HttpReply*>(self)->body.append(data, size);
    return OnHeader(data, one, size, self);
  }

  std::size_t bytes = 0;  // With the headers.
  std::string body;
};

CURLcode Download(CURL* curl, const Address& address, const std::string& path, HttpReply& reply) {
  // Part by part, so that no character in the host can be taken for the start of another part.
  const CHandle<CURLU, curl_url_cleanup> url(curl_url());
  const auto set = [&](CURLUPart part, const std::string& text) {
    return curl_url_set(url.get(), part, text.c_str(), 0) == CURLUE_OK;
  };
  if (!set(CURLUPART_SCHEME, "http") || !set(CURLUPART_HOST, address.HostText()) ||
      !set(CURLUPART_PORT, std::to_string(address.port)) || !set(CURLUPART_PATH, path)) {
    return CURLE_URL_MALFORMAT;
  }
  curl_easy_setopt(curl, CURLOPT_CURLU, url.get());
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kReplySeconds);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, &HttpReply::OnHeader);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &reply);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &HttpReply::OnBody);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
  const CURLcode outcome = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_CURLU, nullptr);
  return outcome;
}

}  // namespace

Result<std::string> HttpGet(const Address& address, const std::string& path) {
  const CHandle<CURL, curl_easy_cleanup> curl(curl_easy_init());
  if (!curl) return Status::Io("libcurl could not start");
  HttpReply reply;
  const CURLcode outcome = Download(curl.get(), address, path, reply);
  const std::string server = address.ToString();
  if (reply.IsTooLarge()) {
    return Status::Io(
        fmt::format("the reply from {} is larger than {} MiB", server, kMaxReplyMebibytes));
  }
  if (outcome == CURLE_OPERATION_TIMEDOUT && reply.bytes > 0) {
    return Status::Io(fmt::format("{} did not finish its reply in {} s", server, kReplySeconds));
  }
  if (outcome != CURLE_OK) {
    return Status::Io(
        fmt::format("nothing answers at {}: {}", server, curl_easy_strerror(outcome)));
  }
  long status = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status == 200) return std::move(reply.body);
  return Status::Io(fmt::format("{} answers with status {}", server, status));
}

}  // namespace binrelay
