// A session tells a login that was refused from a server that was not reached.

#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "apply/server/session.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/server.h"

namespace binrelay {
namespace {

using LoginReasonTest = harness::ServerTest;

TEST_F(LoginReasonTest, OnlyARefusalHasItsOwnReason) {
  harness::Server server;
  const auto log_in = [&server](const std::string& user, const std::string& password) {
    Waiter waiter;
    const Address address{"127.0.0.1", static_cast<std::uint16_t>(server.port())};
    return Status(ServerSession::Open(waiter, {address, user, password}).status());
  };
  server.Execute("CREATE USER locked ACCOUNT LOCK");
  EXPECT_EQ(log_in("root", "").reason(), "");
  EXPECT_EQ(log_in("root", "wrong").reason(), "login_refused");
  EXPECT_EQ(log_in("locked", "").reason(), "login_refused");
  server.Stop();
  EXPECT_EQ(log_in("root", "").reason(), "io");
}

}  // namespace
}  // namespace binrelay
