#include "bucket/s3_bucket.h"

namespace binrelay {

Result<std::unique_ptr<Bucket>> OpenS3Bucket(const BucketLocation& location) {
  return Status::Invalid(location.url + " is not supported yet");
}

}  // namespace binrelay
