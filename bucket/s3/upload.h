#pragma once

#include <cstdint>
#include <string>

#include "bucket/s3/client.h"

namespace binrelay::s3 {

// How large the parts of an object are, so that there are at most 10,000 of them.
std::uint64_t PartSize(std::uint64_t object_size);

// Bucket::Put(): one request if the object fits in a part, and otherwise a multipart upload.
Status Upload(Client& client, const std::string& key, std::uint64_t size,
              const Bucket::Content& content);

// Succeeds if the upload is already gone.
Status AbortUpload(Client& client, const std::string& key, const std::string& upload_id);

}  // namespace binrelay::s3
