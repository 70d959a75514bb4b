#pragma once

// A session starts with its server's global variables and with whatever init_connect sets. Some of
// those cut results short, such as sql_select_limit, or change them. Every session of ours is
// opened here, so that none does.

#include <memory>

#include "apply/server/facts.h"

namespace binrelay {

// The sql_mode for rows. Whatever the source stored is accepted, and nothing is cut to fit.
inline constexpr std::string_view kLenientMode =
    "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION";
inline constexpr std::string_view kStrictMode =
    "NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION";

struct PinnedSession {
  std::unique_ptr<ServerSession> session;
  ServerFacts facts;  // Only the variables, as they are now.

  // In UTC, utf8mb4, strict mode and autocommit, with no limit on rows or time. `more` adds to
  // those settings or overrides them. Variables that the server lacks are left out.
  static Result<PinnedSession> Open(Waiter& waiter, const Endpoint& endpoint,
                                    SessionSettings more = {});
};

// Sets those of `settings` that the server has, and records them in `facts`.
Status SetVariables(ServerSession& session, const SessionSettings& settings, ServerFacts& facts);

}  // namespace binrelay
