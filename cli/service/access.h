#pragma once

#include <vector>

#include "cli/config/config.h"
#include "proxy/server/context.h"
#include "relaystore/file_system.h"

namespace binrelay {

// The policy of each source's listener, in order. Without a configured certificate it uses the data
// folder's own, which it makes if need be, so the caller must hold that folder's lock.
Result<std::vector<AccessPolicy>> MakeAccessPolicies(const Config& config,
                                                     std::shared_ptr<ConnectionLimiter> limiter,
                                                     FileSystem& fs);

// For a listener with one account and no folder to keep a certificate in.
Result<AccessPolicy> MakeTemporaryAccessPolicy(const std::string& user, std::string_view password,
                                               FileSystem& fs);

}  // namespace binrelay
