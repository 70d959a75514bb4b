#pragma once

#include "apply/dialect/dialect.h"

namespace binrelay {

// For versions before v6.5. A row of binrelay.holder names a session, which has the
// lock for as long as the cluster lists it. False if that is another session.
Result<bool> TakeSessionLock(ServerSession& session, const std::string& name);

}  // namespace binrelay
