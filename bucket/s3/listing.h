// Paged listings. A `folder` has the prefix, and is empty or ends in a slash.
#pragma once

#include <string>
#include <vector>

#include "bucket/s3/client.h"

namespace binrelay::s3 {

// As Bucket::List(), in order.
Result<std::vector<std::string>> ListFolder(Client& client, const std::string& folder);

struct UnfinishedUpload {
  std::string key;
  std::string id;
};

// Those at any depth under `folder`.
Result<std::vector<UnfinishedUpload>> ListUploads(Client& client, const std::string& folder);

}  // namespace binrelay::s3
