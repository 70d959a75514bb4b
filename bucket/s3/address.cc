#include "bucket/s3/address.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace binrelay::s3 {
namespace {

using AddressStyle = BucketLocation::AddressStyle;

// Whether `name` has only letters, digits and `marks`, and is not empty.
bool IsNameWith(std::string_view marks, std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [&](char c) {
    return IsLetter(c) || IsDigit(c) || Contains(marks, {&c, 1});
  });
}

// As with AWS's own tools, the prefix is taken as it is written, without decoding.
Result<Address> ParseBucketUrl(std::string_view url) {
  constexpr std::string_view kScheme = "s3://";
  const std::vector<std::string_view> parts =
      Split(StartsWithIgnoreCase(url, kScheme) ? url.substr(kScheme.size()) : "", '/');
  // The URL is not repeated, in case a secret was written into it.
  if (!IsNameWith("-._", parts[0]) || parts[0].starts_with('.')) {
    return Status::Invalid(
        "the archive's URL must be s3://BUCKET or s3://BUCKET/PREFIX. A host and port go in the "
        "archive's endpoint, and keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  }
  Address address{.bucket = std::string(parts[0])};
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (parts[i] == "." || parts[i] == "..") {
      return Status::Invalid("the prefix in the archive's URL must not have . or .. as a folder");
    }
    if (!parts[i].empty()) address.prefix.append(parts[i]).append("/");
  }
  return address;
}

Result<std::optional<Url>> ParseEndpoint(const std::string& text, const std::string& origin) {
  Result<Url> url = Url::Parse(text);
  if (!url.ok()) return url.status().In(origin);
  if (!url->query.empty()) return Status::Invalid(origin + ": the URL must not have a query");
  return *std::move(url);
}

Result<bool> IsPathStyle(AddressStyle style, const Address& address) {
  if (style == AddressStyle::kAuto) {
    // A certificate for *.s3.amazonaws.com does not cover a name with a dot.
    return address.endpoint || !IsNameWith("-", address.bucket) ||
           address.bucket != ToLower(address.bucket);
  }
  if (style == AddressStyle::kVirtualHost && address.endpoint && address.endpoint->HasIpAddress()) {
    return Status::Invalid(
        fmt::format("the bucket's name cannot go in front of the IP address {}. Use the path "
                    "address style, or an endpoint with a host name",
                    address.endpoint->host));
  }
  return style == AddressStyle::kPath;
}

}  // namespace

Result<Address> Address::Resolve(const BucketLocation& location, const Environment& environment,
                                 const Profile& profile) {
  TRY_ASSIGN(Address address, ParseBucketUrl(location.url));
  address.region = FirstOf({environment.Get("AWS_REGION"), environment.Get("AWS_DEFAULT_REGION"),
                            profile.Get("region"), "us-east-1"});
  if (!IsRegionName(address.region)) {
    return Status::Invalid(
        fmt::format("\"{}\" is not the name of a region. Set AWS_REGION to one such as eu-west-1",
                    Printable(address.region)));
  }
  TRY_ASSIGN(address.endpoint, location.endpoint.empty()
                                   ? ConfiguredEndpoint("s3", environment, profile)
                                   : ParseEndpoint(location.endpoint, "the archive's endpoint"));
  TRY_ASSIGN(address.is_path_style, IsPathStyle(location.address_style, address));
  return address;
}

Url Address::UrlOf(const std::string& key, const std::string& in_region) const {
  Url url = endpoint ? *endpoint : AwsEndpoint("s3", in_region);
  if (is_path_style) return url.Below("/" + bucket + (key.empty() ? "" : "/" + EncodePath(key)));
  url.host = bucket + "." + url.host;
  return url.Below("/" + EncodePath(key));
}

bool IsRegionName(std::string_view name) { return name.size() < 64 && IsNameWith("-_", name); }

Result<std::optional<Url>> ConfiguredEndpoint(const std::string& service,
                                              const Environment& environment,
                                              const Profile& profile) {
  for (const std::string& variable :
       {"AWS_ENDPOINT_URL_" + ToUpper(service), std::string("AWS_ENDPOINT_URL")}) {
    const std::string text = environment.Get(variable);
    if (!text.empty()) return ParseEndpoint(text, variable);
  }
  const std::string text =
      FirstOf({profile.Get(service + ".endpoint_url"), profile.Get("endpoint_url")});
  if (text.empty()) return std::nullopt;
  return ParseEndpoint(text, "endpoint_url of the AWS profile " + Printable(profile.name));
}

Url AwsEndpoint(const std::string& service, const std::string& region) {
  const char* const domain = region.starts_with("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
  return {.scheme = "https", .host = fmt::format("{}.{}.{}", service, region, domain), .path = "/"};
}

}  // namespace binrelay::s3
