// SIGHUP.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/e2e/compat/certificates.h"
#include "tests/e2e/compat/support.h"
#include "tests/e2e/operate/observing.h"
#include "tests/e2e/writes.h"
#include "tests/harness/mysql/dump.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

class ReloadTest : public ServerTest {};

TEST_F(ReloadTest, AccountsAndCertificatesChangeUnderAReaderAndAMistakeChangesNothing) {
  Server primary;
  const std::string table = CreateTable(primary, "t");
  const Authority old_authority("old");
  const Authority new_authority("new");
  const Authority::Pair old_pair = old_authority.Issue("relay", "IP:127.0.0.1");
  const Authority::Pair new_pair = new_authority.Issue("relay", "IP:127.0.0.1");
  Relay relay({.source = primary.endpoint().Url(),
               .toml = fmt::format(
                   "[tls]\ncert = '{}'\nkey = '{}'\n[[account]]\nuser = 'repl'\npassword = '{}'",
                   old_pair.cert, old_pair.key, kReplicationPassword)});
  DumpRequest request = DumpRequest::At(primary.Status()).Blocking(/*id=*/3);
  request.client = {.tls = true, .tls_ca = old_authority.cert()};
  Dump reader(relay.endpoint(), request);
  const Endpoint newcomer = {.port = relay.port(), .user = "newcomer"};
  const ClientOptions trusting_new = {.tls = true, .tls_ca = new_authority.cert()};

  ReplaceInConfig(relay, "user = 'repl'", "user = 'newcomer'");
  WriteFile(old_pair.cert, ReadFile(new_pair.cert));
  EXPECT_THAT(Reload(relay), HasSubstr("nothing was reloaded: cannot load the TLS key"));
  EXPECT_EQ(LoginError(relay.endpoint(), request.client), 0U);
  EXPECT_EQ(LoginError(newcomer), 1045U);

  WriteFile(old_pair.key, ReadFile(new_pair.key));
  EXPECT_THAT(Reload(relay), HasSubstr("reloaded accounts"));
  for (int loop = 0; loop < 4; ++loop) EXPECT_EQ(LoginError(newcomer, trusting_new), 0U);
  EXPECT_EQ(LoginError(relay.endpoint()), 1045U);
  EXPECT_NE(LoginError(newcomer, request.client), 0U);

  ReplaceInConfig(relay, "[[account]]", "[[acount]]");
  EXPECT_THAT(Reload(relay), HasSubstr("the nearest is account"));
  const BinlogStatus place = InsertRows(primary, table, 1).front();
  EXPECT_EQ(reader.NextGtidEvent().start_position(), place.position);
}

}  // namespace
}  // namespace binrelay::harness
