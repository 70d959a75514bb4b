// Who may log in to the relay, and how many.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <optional>

#include "tests/e2e/compat/support.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

constexpr unsigned kTooManyConnections = 1040;
constexpr unsigned kAccessDenied = 1045;
constexpr unsigned kHostBlocked = 1129;

constexpr std::array kPlugins = {"mysql_native_password", "caching_sha2_password"};

struct LonePrimary {
  Server primary;

  std::unique_ptr<Relay> StartRelay(const std::string& toml) {
    auto relay = std::make_unique<Relay>(RelayOptions{primary.endpoint().Url(), {}, toml});
    relay->WaitUntilCaughtUp(primary);
    return relay;
  }
};

using AccessTest = SharedTest<LonePrimary>;

TEST_F(AccessTest, ConfiguredAccountsReplaceTheDefaultOne) {
  const TempDir dir;
  WriteFile(dir / "password", "from a file\n");
  const std::string native_hash =
      world().primary.sql().Value("SELECT CONCAT('*', UPPER(SHA1(UNHEX(SHA1('hashed')))))");
  const auto relay =
      world().StartRelay(fmt::format("[[account]]\nuser = 'ann'\npassword = 'inline'\n"
                                     "[[account]]\nuser = 'bob'\npassword_file = '{}'\n"
                                     "[[account]]\nuser = 'cyd'\npassword_hash = '{}'\n",
                                     dir / "password", native_hash));
  const int port = relay->port();
  for (const char* plugin : kPlugins) {
    SCOPED_TRACE(plugin);
    const ClientOptions options = {.auth_plugin = plugin};
    EXPECT_EQ(LoginError({port, "ann", "inline"}, options), 0U);
    EXPECT_EQ(LoginError({port, "bob", "from a file"}, options), 0U);
    EXPECT_EQ(LoginError({port, "cyd", "hashed"}, options), 0U);
    EXPECT_EQ(LoginError({port, "ann", "hashed"}, options), kAccessDenied);
    EXPECT_EQ(LoginError({port, "cyd", native_hash}, options), kAccessDenied);
    EXPECT_EQ(LoginError({port, "cyd", ""}, options), kAccessDenied);
    EXPECT_EQ(LoginError(relay->endpoint(), options), kAccessDenied);
  }
}

// MySQL's hash is salted. The first login must then send the password, under TLS or RSA.
TEST_F(AccessTest, AHashCopiedFromTheServerWorksWithAndWithoutTls) {
  const std::string hash = world().primary.sql().Value(
      "SELECT CONCAT('0x', HEX(authentication_string)) FROM mysql.user WHERE user = 'repl'");
  for (const bool tls : {false, true}) {
    for (const char* plugin : kPlugins) {
      SCOPED_TRACE(fmt::format("{}, TLS {}", plugin, tls));
      const auto relay =
          world().StartRelay("[[account]]\nuser = 'repl'\npassword_hash = '" + hash + "'");
      const ClientOptions options = {.tls = tls, .auth_plugin = plugin};
      for (int round = 0; round < 2; ++round) {
        EXPECT_EQ(LoginError({.port = relay->port(), .password = "wrong"}, options), kAccessDenied);
        EXPECT_EQ(LoginError(relay->endpoint(), options), 0U);
      }
    }
  }
}

TEST_F(AccessTest, ConnectionsPastALimitGet1040UntilOneCloses) {
  for (const std::string limit : {"max_connections", "max_connections_per_address"}) {
    SCOPED_TRACE(limit);
    const auto relay = world().StartRelay(limit + " = 2");
    Client first(relay->endpoint());
    std::optional<Client> second(relay->endpoint());
    EXPECT_EQ(LoginError(relay->endpoint()), kTooManyConnections);
    EXPECT_TRUE(first.Ping());
    second.reset();
    WaitUntil("there is room again", [&] { return LoginError(relay->endpoint()) == 0; });
  }
}

TEST_F(AccessTest, FailedLoginsInARowBlockTheAddress) {
  const auto relay = world().StartRelay("max_failed_logins = 3");
  const auto guess = [&](int times) {
    for (; times > 0; --times) {
      EXPECT_EQ(LoginError({.port = relay->port(), .password = "wrong"}), kAccessDenied);
    }
  };
  guess(2);
  Client admitted(relay->endpoint());  // This starts the count anew.
  guess(3);
  EXPECT_EQ(LoginError(relay->endpoint()), kHostBlocked);
  EXPECT_TRUE(admitted.Ping());
}

}  // namespace
}  // namespace binrelay::harness
