#pragma once

#include <optional>
#include <string>

#include "bucket/bucket.h"
#include "bucket/s3/profile.h"
#include "bucket/s3/url.h"

namespace binrelay::s3 {

// Where a bucket's requests go.
struct Address {
  // Takes what the location leaves open from the environment, and then from the profile.
  static Result<Address> Resolve(const BucketLocation& location, const Environment& environment,
                                 const Profile& profile);

  // The URL of an object, by its whole key, or with an empty key that of the bucket.
  Url UrlOf(const std::string& key, const std::string& in_region) const;

  std::string bucket;
  std::string prefix;           // Empty, or ends in a slash.
  std::string region;           // As configured. The server may know better.
  std::optional<Url> endpoint;  // Nothing for AWS itself.
  bool is_path_style = false;
};

// Whether `name` is fit to go into a host name and a signature.
bool IsRegionName(std::string_view name);

// The endpoint that the environment or the profile gives for a service, such as "s3", if any.
Result<std::optional<Url>> ConfiguredEndpoint(const std::string& service,
                                              const Environment& environment,
                                              const Profile& profile);
Url AwsEndpoint(const std::string& service, const std::string& region);

}  // namespace binrelay::s3
