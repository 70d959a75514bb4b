#pragma once

#include <memory>

#include "proxy/upstream/context.h"
#include "proxy/upstream/plan.h"

namespace binrelay {

// Whether following this server continues the newest epoch, so that it is no failover.
bool WroteStore(const Member& member, const Mirror& mirror, Guessing guessing);

// Tries the source's address and all its failover addresses at once, and picks the server to
// follow. In order of preference:
//   1. the server that wrote the stored binlogs, if it is writable;
//   2. the one writable member, if it has every stored transaction;
//   3. the server that wrote the stored binlogs, read-only;
//   4. whatever is at the source's own address.
// A server that replicates from this relay is never picked. The error names each member's reason.
//
// With `any_history`, for a new beginning, a server need not have the stored transactions, and the
// source's own address comes first. Once something is stored, a read-only server there must be the
// only member for that: beside others it is a demoted primary, not the history that was accepted.
Task<Result<std::unique_ptr<Member>>> ElectMember(const FollowContext& context, bool any_history,
                                                  Guessing guessing = Guessing::kAllowed);

}  // namespace binrelay
