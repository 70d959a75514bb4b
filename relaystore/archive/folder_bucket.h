#pragma once

#include <memory>
#include <string>

#include "bucket/bucket.h"

namespace binrelay {

// A folder as a bucket. The first conditional write creates it. Conditional writes rely on flock(),
// so a folder that several hosts share must support that.
std::unique_ptr<Bucket> OpenFolderBucket(std::string folder);

}  // namespace binrelay
