#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/status.h"

namespace binrelay::s3 {

// An http:// or https:// URL, in parts.
struct Url {
  // The error does not repeat `text`, which may hold a password.
  static Result<Url> Parse(const std::string& text);

  // The value of the Host header.
  std::string Authority() const { return port.empty() ? host : host + ":" + port; }
  std::string ToString() const;
  // The URL of `suffix`, which is encoded and starts with a slash, below this one's path.
  Url Below(std::string_view suffix) const;
  bool HasIpAddress() const;
  bool IsLoopback() const;

  std::string scheme;
  std::string host;   // An IPv6 address has its brackets.
  std::string port;   // Empty for the scheme's own.
  std::string path;   // Encoded.
  std::string query;  // Encoded.
};

using Query = std::map<std::string, std::string>;

// These encode in the one way that a signature allows: sorted, and with all but the unreserved
// characters escaped.
std::string EncodePath(std::string_view path);
std::string EncodeQuery(const Query& query);

// Decodes a key of a listing, where "+" stands for a space.
std::string DecodeListedKey(std::string_view key);

}  // namespace binrelay::s3
