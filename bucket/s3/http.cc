#include "bucket/s3/http.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/c_handle.h"
#include "base/text.h"

namespace binrelay::s3 {
namespace {

using Clock = std::chrono::steady_clock;

// One request and its reply, on a libcurl handle that has no options set.
class Transfer {
 public:
  Transfer(CURL* curl, const HttpRequest& request, const Cancellation& cancellation)
      : curl_(curl), request_(request), cancellation_(cancellation) {}
  ~Transfer() { curl_easy_reset(curl_); }

  Result<HttpResponse> Run(const std::string& ca_bundle) {
    SetConnection(ca_bundle);
    SetRequest();
    SetCallbacks();
    const CURLcode code = curl_easy_perform(curl_);
    if ((code == CURLE_OK && has_head_) || has_range_) return std::move(response_);
    TRY(cancellation_.Check());
    return Failure(code);
  }

 private:
  template <class Value>
  void Set(CURLoption option, Value value) {
    curl_easy_setopt(curl_, option, value);
  }

  void SetConnection(const std::string& ca_bundle) {
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_QUICK_EXIT, 1L);  // Otherwise giving up waits for a DNS lookup that hangs.
    Set(CURLOPT_TCP_KEEPALIVE, 1L);
    Set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    Set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    Set(CURLOPT_BUFFERSIZE, 256L << 10);
    Set(CURLOPT_ERRORBUFFER, error_.data());
    if (!request_.may_use_proxy || request_.url.IsLoopback()) Set(CURLOPT_PROXY, "");
    if (!ca_bundle.empty()) {
      Set(CURLOPT_CAINFO, ca_bundle.c_str());
      Set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
  }

  void SetRequest() {
    Set(CURLOPT_URL, request_.url.ToString().c_str());
    Set(CURLOPT_PATH_AS_IS, 1L);
    Set(CURLOPT_USERAGENT, "binrelay");
    Set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    if (request_.method == "HEAD") Set(CURLOPT_NOBODY, 1L);
    if (request_.method == "PUT" || request_.method == "POST") {
      Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      Set(CURLOPT_POSTFIELDS, request_.body.empty() ? "" : request_.body.data());
    }
    if (const std::optional<ByteRange>& range = request_.range) {
      AddHeader(fmt::format("range: bytes={}-{}", range->offset, range->offset + range->count - 1));
    }
    for (const auto& [name, value] : request_.headers) AddHeader(name + ": " + value);
    // A header without a value keeps libcurl from adding its own.
    AddHeader("Expect:");
    if (!request_.headers.contains("content-type")) AddHeader("Content-Type:");
    Set(CURLOPT_HTTPHEADER, headers_.get());
  }

  void AddHeader(const std::string& line) {
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  }

  void SetCallbacks() {
    Set(CURLOPT_HEADERDATA, this);
    Set(CURLOPT_HEADERFUNCTION, &Receive<&Transfer::OnHeader>);
    Set(CURLOPT_WRITEDATA, this);
    Set(CURLOPT_WRITEFUNCTION, &Receive<&Transfer::OnBody>);
    Set(CURLOPT_NOPROGRESS, 0L);
    Set(CURLOPT_XFERINFODATA, this);
    Set(CURLOPT_XFERINFOFUNCTION, &Progress);
  }

  template <bool (Transfer::*kHandler)(Bytes)>
  static std::size_t Receive(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    return (static_cast<Transfer*>(self)->*kHandler)({data, size}) ? size : CURL_WRITEFUNC_ERROR;
  }

  // libcurl calls this at least once a second.
  static int Progress(void* self, curl_off_t /*to_receive*/, curl_off_t received,
                      curl_off_t /*to_send*/, curl_off_t sent) {
    return static_cast<Transfer*>(self)->OnProgress(received + sent) ? 0 : 1;
  }

  // These three return whether to go on.
  bool OnHeader(Bytes line) {
    if (line.starts_with("HTTP/")) {
      long status = 0;
      curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &status);
      response_ = {.status = static_cast<int>(status)};
      has_head_ = false;
    } else if (const std::size_t colon = line.find(':'); colon != Bytes::npos) {
      response_.headers[ToLower(line.substr(0, colon))] = Trim(line.substr(colon + 1));
    } else if (Trim(line).empty()) {
      has_head_ = response_.status >= 200;
    }
    return true;
  }

  bool OnBody(Bytes bytes) {
    if (!request_.range || response_.status != 200) {
      response_.body += bytes;
      return true;
    }
    const std::uint64_t skip = std::min(bytes.size(), request_.range->offset - skipped_);
    skipped_ += skip;
    response_.body += bytes.substr(skip, request_.range->count - response_.body.size());
    has_range_ = response_.body.size() == request_.range->count;
    return !has_range_;
  }

  bool OnProgress(curl_off_t moved) {
    if (std::exchange(moved_, moved) != moved) last_moved_ = Clock::now();
    return Clock::now() - last_moved_ < request_.stall_timeout && cancellation_.Check().ok();
  }

  Status Failure(CURLcode code) const {
    const std::string server = request_.url.Authority();
    const std::string cause = Printable(error_[0] != 0 ? error_.data() : curl_easy_strerror(code));
    switch (code) {
      case CURLE_OK:
        return {kArchiveUnreachable, server + " closed the connection in the middle of its reply"};
      case CURLE_ABORTED_BY_CALLBACK:
        return {kArchiveUnreachable,
                fmt::format("{} was silent for {:g} s", server, Seconds(request_.stall_timeout))};
      case CURLE_PEER_FAILED_VERIFICATION:
      case CURLE_SSL_CACERT_BADFILE:
        return {kArchiveRefused, fmt::format("cannot verify {}: {}. Set AWS_CA_BUNDLE to a file "
                                             "with the certificate authorities to trust",
                                             server, cause)};
      default:
        return {kArchiveUnreachable, fmt::format("the request to {} failed: {}", server, cause)};
    }
  }

  CURL* const curl_;
  const HttpRequest& request_;
  const Cancellation& cancellation_;
  CHandle<curl_slist, curl_slist_free_all> headers_;
  std::array<char, CURL_ERROR_SIZE> error_{};

  HttpResponse response_;
  bool has_head_ = false;
  // For a server that ignores the range.
  std::uint64_t skipped_ = 0;
  bool has_range_ = false;

  curl_off_t moved_ = 0;
  Clock::time_point last_moved_ = Clock::now();
};

}  // namespace

bool HttpResponse::IsTransient() const {
  return status == 408 || status == 409 || status == 429 || (status >= 500 && status != 501);
}

std::string HttpResponse::Header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

// A libcurl handle keeps its connection open between transfers.
struct HttpClient::Connection {
  CHandle<CURL, curl_easy_cleanup> curl{curl_easy_init()};
};

HttpClient::HttpClient(std::string ca_bundle, const Cancellation& cancellation)
    : ca_bundle_(std::move(ca_bundle)), cancellation_(cancellation) {
  curl_global_init(CURL_GLOBAL_DEFAULT);  // Counts its callers, and is safe on any thread.
}

HttpClient::~HttpClient() {
  idle_.clear();
  curl_global_cleanup();
}

Result<HttpResponse> HttpClient::Send(const HttpRequest& request) {
  TRY(cancellation_.Check());
  std::unique_ptr<Connection> connection = TakeConnection();
  if (!connection->curl) return Status(kArchiveUnreachable, "libcurl could not start");
  Result<HttpResponse> response =
      Transfer(connection->curl.get(), request, cancellation_).Run(ca_bundle_);
  const std::scoped_lock lock(mutex_);
  if (response.ok()) {
    idle_.push_back(std::move(connection));
  } else {
    idle_.clear();  // What broke this connection has probably broken the others.
  }
  return response;
}

std::unique_ptr<HttpClient::Connection> HttpClient::TakeConnection() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return std::make_unique<Connection>();
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

std::string Excerpt(std::string_view text, const std::vector<std::string>& secrets) {
  constexpr std::size_t kMaxSize = 400;
  std::string excerpt(Trim(text));
  for (const std::string& secret : secrets) {
    if (secret.empty()) continue;
    for (std::size_t at = 0; (at = excerpt.find(secret, at)) != std::string::npos; at += 3) {
      excerpt.replace(at, secret.size(), "***");
    }
  }
  if (excerpt.size() > kMaxSize) excerpt.resize(excerpt.find_last_of(' ', kMaxSize) + 1);
  while (excerpt.ends_with('.') || excerpt.ends_with(' ')) excerpt.pop_back();
  return Printable(excerpt);
}

}  // namespace binrelay::s3
