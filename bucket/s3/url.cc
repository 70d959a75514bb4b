#include "bucket/s3/url.h"

#include <curl/curl.h>

#include <algorithm>

#include "base/c_handle.h"
#include "base/text.h"

namespace binrelay::s3 {
namespace {

std::string PartOf(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, flags) != CURLUE_OK) return "";
  const CHandle<char, curl_free> owner(text);
  return text;
}

std::string Escape(std::string_view text, std::string_view kept) {
  std::string escaped;
  for (const char c : text) {
    if (IsLetter(c) || IsDigit(c) || Contains(kept, {&c, 1})) {
      escaped += c;
    } else {
      escaped += "%" + ToUpper(ToHex({&c, 1}));
    }
  }
  return escaped;
}

}  // namespace

Result<Url> Url::Parse(const std::string& text) {
  const CHandle<CURLU, curl_url_cleanup> url(curl_url());
  if ((!StartsWithIgnoreCase(text, "http://") && !StartsWithIgnoreCase(text, "https://")) ||
      curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK) {
    return Status::Invalid("expected a URL such as https://HOST or http://HOST:PORT");
  }
  if (!PartOf(url.get(), CURLUPART_USER).empty() ||
      !PartOf(url.get(), CURLUPART_PASSWORD).empty()) {
    return Status::Invalid("the URL must not hold a user or a password");
  }
  return Url{.scheme = PartOf(url.get(), CURLUPART_SCHEME),
             .host = ToLower(PartOf(url.get(), CURLUPART_HOST)),
             .port = PartOf(url.get(), CURLUPART_PORT, CURLU_NO_DEFAULT_PORT),
             .path = PartOf(url.get(), CURLUPART_PATH),
             .query = PartOf(url.get(), CURLUPART_QUERY)};
}

std::string Url::ToString() const {
  return scheme + "://" + Authority() + path + (query.empty() ? "" : "?" + query);
}

Url Url::Below(std::string_view suffix) const {
  Url below = *this;
  while (below.path.ends_with('/')) below.path.pop_back();
  below.path += suffix;
  return below;
}

bool Url::HasIpAddress() const {
  return host.starts_with('[') ||
         std::ranges::all_of(host, [](char c) { return IsDigit(c) || c == '.'; });
}

bool Url::IsLoopback() const {
  if (HasIpAddress()) return host.starts_with("127.") || host == "[::1]";
  return host == "localhost" || host.ends_with(".localhost");
}

std::string EncodePath(std::string_view path) { return Escape(path, "-._~/"); }

std::string EncodeQuery(const Query& query) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : query) pairs.push_back(name + "=" + Escape(value, "-._~"));
  return Join(pairs, "&");
}

std::string DecodeListedKey(std::string_view key) {
  std::string decoded;
  for (std::size_t i = 0; i < key.size(); ++i) {
    if (const auto byte = key[i] == '%' ? FromHex(key.substr(i + 1, 2)) : std::nullopt) {
      decoded += *byte;
      i += 2;
    } else {
      decoded += key[i] == '+' ? ' ' : key[i];
    }
  }
  return decoded;
}

}  // namespace binrelay::s3
