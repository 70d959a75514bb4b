#pragma once

#include <memory>

#include "bucket/bucket.h"

namespace binrelay {

// Checks the location, whose URL is an s3:// one, and sends no request yet. Credentials and region
// come from the usual AWS_* variables and files.
Result<std::unique_ptr<Bucket>> OpenS3Bucket(const BucketLocation& location);

}  // namespace binrelay
