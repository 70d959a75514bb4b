#pragma once

#include <map>
#include <string>

#include "base/status.h"
#include "bucket/s3/environment.h"

namespace binrelay::s3 {

// The profile that AWS_PROFILE selects from the shared config and credentials files.
struct Profile {
  // A missing file counts as an empty one.
  static Result<Profile> Load(const Environment& environment);

  // Empty if unset. A nested setting is named like "s3.endpoint_url".
  std::string Get(const std::string& key) const;

  std::string name;
  bool exists = false;
  std::string files;  // Where it was looked for, for messages.
  std::map<std::string, std::string> settings;
};

// Reads a file of settings or a token.
Result<std::string> ReadSmallFile(const std::string& path);

}  // namespace binrelay::s3
