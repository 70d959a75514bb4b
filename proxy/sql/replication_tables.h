#pragma once

// The SHOW statements about the relay's own connections.

#include "protocol/wire/replies.h"
#include "proxy/sql/context.h"
#include "proxy/wording.h"

namespace binrelay {

ResultSet Replicas(const SqlContext& context, Wording wording);
// The link to the source, as a replica would report it. What is stored counts as executed.
ResultSet ReplicaStatus(const SqlContext& context, Wording wording);
ResultSet ProcessList(const SqlContext& context);

}  // namespace binrelay
