#pragma once

#include "tests/e2e/schema/followed_server.h"

namespace binrelay::test {

// Runs the statements with rules of their own that few seeds come to, and compares after each.
void ExpectRareCasesFollowed(FollowedServer& server);

}  // namespace binrelay::test
