#pragma once

#include <string>

#include "bucket/s3/credentials.h"
#include "bucket/s3/http.h"

namespace binrelay::s3 {

// The headers that let S3 check a body, which Sign() needs too. They are the same for each try.
Headers DigestHeaders(Bytes body);

// Signs the request and all its headers with AWS Signature Version 4.
//
// libcurl can sign too, but its releases differ in how they treat the query and a date that the
// caller sets, and a wrong clock calls for such a date.
void Sign(HttpRequest& request, const Credentials& credentials, const std::string& region,
          WallTime now);

}  // namespace binrelay::s3
