#include "cli/config/url.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/wording.h"
#include "cli/config/text_file.h"
#include "cli/config/values.h"

namespace binrelay {
namespace {

constexpr std::string_view kScheme = "mysql://";
constexpr std::size_t kNone = std::string_view::npos;

struct Parameters {
  std::optional<SslMode> ssl_mode;
  TlsFiles files;
  Compression compression = Compression::kNone;
};

Status Malformed(std::string_view why) {
  return Status::Invalid(std::string(why) +
                         "; the form is mysql://user[:password]@host[:port][?ssl-mode=MODE]");
}

Result<std::string> PercentDecode(std::string_view text) {
  std::string decoded;
  for (std::size_t percent; (percent = text.find('%')) != kNone; text.remove_prefix(percent + 3)) {
    const std::optional<std::string> byte = FromHex(text.substr(percent + 1, 2));
    if (!byte || byte->empty()) {
      return Status::Invalid("the URL has a % without two hex digits after it; write % as %25");
    }
    decoded.append(text.substr(0, percent)).append(*byte);
  }
  return decoded.append(text);
}

Result<SslMode> ParseSslMode(std::string_view text) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"});
  const auto found = std::ranges::find(kNames, ToUpper(text));
  if (found != kNames.end()) return static_cast<SslMode>(found - kNames.begin());
  return Status::Invalid(
      "ssl-mode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY");
}

Result<Compression> ParseCompression(std::string_view text) {
  if (EqualsIgnoreCase(text, "zlib")) return Compression::kZlib;
  if (EqualsIgnoreCase(text, "zstd")) return Compression::kZstd;
  if (EqualsIgnoreCase(text, "none")) return Compression::kNone;
  return Status::Invalid("compression must be zlib, zstd or none");
}

Status SetParameter(std::string_view name, std::string value, Parameters& parameters) {
  if (name == "ssl-mode") {
    TRY_ASSIGN(parameters.ssl_mode, ParseSslMode(value));
  } else if (name == "ssl-ca") {
    parameters.files.ca = std::move(value);
  } else if (name == "ssl-cert") {
    parameters.files.cert = std::move(value);
  } else if (name == "ssl-key") {
    parameters.files.key = std::move(value);
  } else if (name == "compression") {
    TRY_ASSIGN(parameters.compression, ParseCompression(value));
  } else {
    return Status::Invalid("the URL has the unknown parameter '" + Abbreviate(name) +
                           "'; it takes ssl-mode, ssl-ca, ssl-cert, ssl-key and compression");
  }
  return Status::Ok();
}

Status ApplyQuery(std::string_view query, Endpoint& endpoint) {
  Parameters parameters;
  for (const std::string_view pair : Split(query, '&')) {
    if (pair.empty()) continue;
    const std::size_t equals = pair.find('=');
    TRY_ASSIGN(std::string value, PercentDecode(equals == kNone ? "" : pair.substr(equals + 1)));
    TRY(SetParameter(pair.substr(0, equals), std::move(value), parameters));
  }
  endpoint.compression = parameters.compression;
  // As with MySQL's own clients, whoever names an authority wants it checked.
  endpoint.ssl_mode = parameters.ssl_mode.value_or(
      parameters.files.ca.empty() ? SslMode::kPreferred : SslMode::kVerifyCa);
  if (endpoint.ssl_mode == SslMode::kDisabled) return Status::Ok();
  TRY(CheckTlsFiles(parameters.files));
  TRY_ASSIGN(endpoint.tls, TlsContext::ForClient(endpoint.ssl_mode, parameters.files));
  return Status::Ok();
}

// The places of the colon and the @ around it. Without a password, the first is not the lower.
std::pair<std::size_t, std::size_t> FindPassword(std::string_view text) {
  const std::size_t scheme_end = text.find("://");
  const std::size_t at = text.rfind('@');
  return {text.find(':', scheme_end == kNone ? 0 : scheme_end + 1), at == kNone ? 0 : at};
}

}  // namespace

Result<ServerUrl> ParseServerUrl(std::string_view text) {
  text = Trim(text);
  if (!StartsWithIgnoreCase(text, kScheme))
    return Malformed("the URL does not begin with mysql://");
  text.remove_prefix(kScheme.size());

  // The last @, so that a password that someone forgot to encode is not taken for the host.
  const std::size_t at = text.rfind('@');
  const std::size_t colon = std::min(text.find(':'), at);
  if (at == kNone || colon == 0) return Malformed("the URL has no user");
  ServerUrl url{.has_password = colon < at};
  TRY_ASSIGN(url.endpoint.user, PercentDecode(text.substr(0, colon)));
  if (url.has_password) {
    TRY_ASSIGN(url.endpoint.password, PercentDecode(text.substr(colon + 1, at - colon - 1)));
  }

  text.remove_prefix(at + 1);
  const std::size_t question = text.find('?');
  std::string_view host = text.substr(0, question);
  if (host.ends_with('/')) host.remove_suffix(1);
  Result<Address> address = Address::Parse(host, kMySqlPort);
  if (!address.ok() || Contains(host, "/")) return Malformed("the URL's host or port is malformed");
  url.endpoint.address = *std::move(address);
  TRY(ApplyQuery(question == kNone ? "" : text.substr(question + 1), url.endpoint));
  return url;
}

std::string HidePassword(std::string argument) {
  const auto [colon, at] = FindPassword(argument);
  if (colon < at) argument.replace(colon + 1, at - colon - 1, at - colon - 1, '*');
  return argument;
}

std::string WithoutPassword(std::string url) {
  const auto [colon, at] = FindPassword(url);
  if (colon < at) url.erase(colon, at - colon);
  return url;
}

}  // namespace binrelay
