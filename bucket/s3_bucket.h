#pragma once

#include <functional>
#include <memory>

#include "base/time.h"
#include "bucket/bucket.h"
#include "bucket/s3/environment.h"

namespace binrelay {

// What the S3 client takes from its surroundings. Only tests change it.
struct S3Options {
  s3::Environment environment = s3::Environment::OfThisProcess();
  std::function<WallTime()> clock = WallClockNow;
  // How long a first try may go without moving a byte. A call to a silent server takes three times
  // as long.
  Duration stall_timeout = std::chrono::seconds(4);
  // The longest pause before the first retry. It doubles for each further one.
  Duration first_backoff = std::chrono::milliseconds(100);
};

// Checks the location, whose URL is an s3:// one, and sends no request yet. Credentials and region
// come from the usual AWS_* variables and files.
Result<std::unique_ptr<Bucket>> OpenS3Bucket(const BucketLocation& location,
                                             const S3Options& options = {});

}  // namespace binrelay
