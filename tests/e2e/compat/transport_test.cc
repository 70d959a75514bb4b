// TLS, compression and IPv6, towards the source and towards consumers.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/e2e/compat/certificates.h"
#include "tests/e2e/compat/support.h"
#include "tests/harness/cutting_proxy.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/mysql/replica.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

constexpr unsigned kAccessDenied = 1045;
constexpr unsigned kTlsFailed = 2026;
constexpr std::uint64_t kBinlogBytes = 4'000'000;

// The server's certificate names localhost and not 127.0.0.1. The binlog compresses well.
struct SecuredPrimary {
  Authority authority{"authority"};
  Authority stranger{"stranger"};
  Authority::Pair server = authority.Issue("server", "DNS:localhost");
  Authority::Pair client = authority.Issue("client");
  Authority::Pair impostor = stranger.Issue("impostor", "DNS:localhost");
  Server primary{
      DefaultSeries(),
      {"--ssl-ca=" + authority.cert(), "--ssl-cert=" + server.cert, "--ssl-key=" + server.key}};
  Endpoint needs_tls = CreateAccount(primary, "tls", kRelayRights, "REQUIRE SSL");
  Endpoint needs_certificate = CreateAccount(primary, "x509", kRelayRights, "REQUIRE X509");

  SecuredPrimary() {
    const std::string table = CreateTable(primary, "t");
    InsertRows(primary, table, 20);
    primary.Execute(
        fmt::format("INSERT INTO {} VALUES (REPEAT('squeeze ', {}))", table, kBinlogBytes / 8));
    primary.Rotate();
  }

  RelayOptions Listening(const Authority::Pair& pair, const std::string& more = "") const {
    return {.source = primary.endpoint().Url(),
            .toml = fmt::format("[tls]\ncert = '{}'\nkey = '{}'\n{}", pair.cert, pair.key, more)};
  }

  void ExpectServes(const Endpoint& relay, const ClientOptions& options = {}) const {
    EXPECT_EQ(DumpTransactions(relay, {.client = options}),
              DumpTransactions(primary.endpoint(), {}));
  }

  // The row comes by pass-through, which has to reach the source in the same way.
  void ExpectFollows(const Endpoint& source, const std::string& parameters) {
    SCOPED_TRACE(source.Url(parameters));
    Relay relay({.source = source.Url(parameters)});
    relay.WaitUntilCaughtUp(primary);
    const Endpoint listener = {.port = relay.port(), .user = source.user};
    ExpectServes(listener);
    EXPECT_EQ(Client(listener).Value("SELECT COUNT(*) FROM test.t"), "21");
  }

  void ExpectCompressedFetch(const std::string& parameters) {
    const CuttingProxy link(primary.port());
    ExpectFollows(link.endpoint(), parameters);
    EXPECT_LT(link.forwarded(Direction::kToClient), kBinlogBytes / 4) << parameters;
  }
};

void ExpectRefused(const Endpoint& source, const std::string& parameters, const std::string& why) {
  Relay relay({.source = source.Url(parameters)});
  EXPECT_EQ(WaitForError(relay, why).stored.file, "") << parameters;
}

Endpoint ByName(Endpoint endpoint) {
  endpoint.host = "localhost";
  return endpoint;
}

using TransportTest = SharedTest<SecuredPrimary>;

TEST_F(TransportTest, EverySslModeButDisabledEncryptsTheLinkToTheSource) {
  const std::string ca = "&ssl-ca=" + world().authority.cert();
  const Endpoint& source = world().needs_tls;
  ExpectRefused(source, "ssl-mode=DISABLED", "Access denied");
  world().ExpectFollows(source, "");
  world().ExpectFollows(source, "ssl-mode=PREFERRED");
  world().ExpectFollows(source, "ssl-mode=REQUIRED");
  world().ExpectFollows(source, "ssl-mode=VERIFY_CA" + ca);
  world().ExpectFollows(ByName(source), "ssl-mode=VERIFY_IDENTITY" + ca);
}

TEST_F(TransportTest, ASourceWithTheWrongCertificateIsRefused) {
  const Endpoint source = world().primary.endpoint();
  const std::string wrong_ca = "&ssl-ca=" + world().stranger.cert();
  ExpectRefused(source, "ssl-mode=VERIFY_CA" + wrong_ca, "certificate verify failed");
  ExpectRefused(ByName(source), "ssl-mode=VERIFY_IDENTITY" + wrong_ca, "certificate verify failed");
  ExpectRefused(ByName(source), "ssl-mode=VERIFY_IDENTITY", "certificate verify failed");
  ExpectRefused(source, "ssl-mode=VERIFY_IDENTITY&ssl-ca=" + world().authority.cert(),
                "IP address mismatch");
}

TEST_F(TransportTest, TheSourcesNameOrAddressMustBeInItsCertificate) {
  Relay upstream(world().Listening(world().authority.Issue("other", "DNS:other,IP:127.0.0.1")));
  const std::string parameters = "ssl-mode=VERIFY_IDENTITY&ssl-ca=" + world().authority.cert();
  world().ExpectFollows(upstream.endpoint(), parameters);
  ExpectRefused(ByName(upstream.endpoint()), parameters, "hostname mismatch");
}

TEST_F(TransportTest, TheRelayShowsTheSourceAClientCertificate) {
  const Authority::Pair& pair = world().client;
  ExpectRefused(world().needs_certificate, "", "Access denied");
  world().ExpectFollows(world().needs_certificate,
                        fmt::format("ssl-cert={}&ssl-key={}", pair.cert, pair.key));
}

TEST_F(TransportTest, AConsumerVerifiesTheConfiguredCertificate) {
  Relay relay(world().Listening(world().server));
  relay.WaitUntilCaughtUp(world().primary);
  const ClientOptions verifying = {.tls = true, .tls_ca = world().authority.cert()};
  world().ExpectServes(ByName(relay.endpoint()), verifying);
  EXPECT_EQ(LoginError(ByName(relay.endpoint()), {.tls = true, .tls_ca = world().stranger.cert()}),
            kTlsFailed);
  EXPECT_FALSE(Client(relay.endpoint()).UsesTls());
}

TEST_F(TransportTest, TheSelfMadeCertificateIsPrivateAndOutlastsARestart) {
  Relay relay(world().primary.endpoint());
  relay.WaitUntilCaughtUp(world().primary);
  world().ExpectServes(relay.endpoint(), {.tls = true});
  const std::string path = relay.data_dir() + "/server.pem";
  const std::string key = relay.data_dir() + "/server-key.pem";
  const std::string made = ReadFile(path);
  EXPECT_EQ(CheckedOutput(RunCommand({{"stat", "--format=%a", key}})), "600\n");

  relay.Stop();
  relay.Start();
  EXPECT_EQ(ReadFile(path), made);
  world().ExpectFollows(relay.endpoint(), "ssl-mode=VERIFY_CA&ssl-ca=" + path);
}

TEST_F(TransportTest, TheListenerCanRequireTls) {
  constexpr unsigned kSecureTransportRequired = 3159;
  Relay relay({.source = world().primary.endpoint().Url(), .toml = "[tls]\nrequire = true"});
  relay.WaitUntilCaughtUp(world().primary);
  EXPECT_EQ(LoginError(relay.endpoint()), kSecureTransportRequired);
  EXPECT_EQ(LoginError(relay.endpoint(), {.tls = true}), 0U);
  EXPECT_EQ(LoginError({.port = relay.port(), .password = "wrong"}, {.tls = true}), kAccessDenied);
}

TEST_F(TransportTest, WithAnAuthorityEveryConsumerNeedsACertificateFromIt) {
  Relay relay(world().Listening(world().server, "ca = '" + world().authority.cert() + "'"));
  relay.WaitUntilCaughtUp(world().primary);
  const auto showing = [](const Authority::Pair& pair) {
    return ClientOptions{.tls = true, .tls_cert = pair.cert, .tls_key = pair.key};
  };
  world().ExpectServes(relay.endpoint(), showing(world().client));
  EXPECT_NE(LoginError(relay.endpoint(), showing(world().impostor)), 0U);
  EXPECT_NE(LoginError(relay.endpoint(), {.tls = true}), 0U);
  EXPECT_NE(LoginError(relay.endpoint()), 0U);
}

TEST_F(TransportTest, ZlibShrinksTheLinkToTheSource) {
  world().ExpectCompressedFetch("compression=zlib&ssl-mode=DISABLED");
  world().ExpectCompressedFetch("compression=zlib&ssl-mode=REQUIRED");
}

TEST_F(TransportTest, ZlibShrinksTheLinkToAConsumer) {
  Relay relay(world().primary.endpoint());
  relay.WaitUntilCaughtUp(world().primary);
  for (const bool tls : {false, true}) {
    const CuttingProxy link(relay.port());
    const ClientOptions options = {.tls = tls, .compress = true};
    world().ExpectServes(link.endpoint(), options);
    EXPECT_EQ(Client(link.endpoint(), options).Query("SELECT * FROM test.t"),
              world().primary.sql().Query("SELECT * FROM test.t"));
    EXPECT_LT(link.forwarded(Direction::kToClient), kBinlogBytes / 4);
  }
}

// What only MySQL's programs can do.
class MySqlTransportTest : public SharedTest<SecuredPrimary> {
 protected:
  void SetUp() override { REQUIRE_SERIES(Series::kMySql84); }
};

TEST_F(MySqlTransportTest, ZstdShrinksTheLinkToTheSource) {
  world().ExpectCompressedFetch("compression=zstd&ssl-mode=DISABLED");
  world().ExpectCompressedFetch("compression=zstd&ssl-mode=REQUIRED");
}

TEST_F(MySqlTransportTest, AReplicaUsesZstdInsideTlsWithCertificatesBothWays) {
  Relay relay(world().Listening(world().server, "ca = '" + world().authority.cert() + "'"));
  const CuttingProxy link(relay.port());
  Replica replica;
  replica.FollowByGtid(
      ByName(link.endpoint()),
      fmt::format(
          "SOURCE_COMPRESSION_ALGORITHMS = 'zstd', SOURCE_SSL = 1, SOURCE_SSL_CA = '{}', "
          "SOURCE_SSL_VERIFY_SERVER_CERT = 1, SOURCE_SSL_CERT = '{}', SOURCE_SSL_KEY = '{}'",
          world().authority.cert(), world().client.cert, world().client.key));
  replica.WaitUntilCaughtUp(world().primary);
  EXPECT_TRUE(SameContents(world().primary, replica));
  EXPECT_LT(link.forwarded(Direction::kToClient), kBinlogBytes / 4);
}

TEST_F(MySqlTransportTest, TheClientConnectsInEverySslMode) {
  Relay relay(world().Listening(world().server));
  const std::string ca = "--ssl-ca=" + world().authority.cert();
  const auto run = [](const Endpoint& server, const Arguments& options) {
    const Outcome outcome =
        RunMysql(Series::kMySql84, server, "SHOW STATUS LIKE 'Ssl_version'", options);
    return outcome.out + outcome.err;
  };
  const Endpoint by_name = ByName(relay.endpoint());
  EXPECT_EQ(run(by_name, {"--ssl-mode=DISABLED"}), "Ssl_version\t\n");
  for (const Arguments& options :
       {Arguments{"--ssl-mode=PREFERRED"}, Arguments{"--ssl-mode=REQUIRED"},
        Arguments{"--ssl-mode=VERIFY_CA", ca}, Arguments{"--ssl-mode=VERIFY_IDENTITY", ca}}) {
    EXPECT_EQ(run(by_name, options), "Ssl_version\tTLSv1.3\n") << options[0];
  }
  EXPECT_THAT(run(relay.endpoint(), {"--ssl-mode=VERIFY_IDENTITY", ca}), HasSubstr("ERROR 2026"));
  EXPECT_THAT(run(by_name, {"--tls-version=TLSv1.2"}), HasSubstr("TLSv1.2"));
}

// MariaDB starts without TLS, and has no zstd.
TEST(PlainSourceTest, WhatTheSourceDoesNotOfferIsNamed) {
  REQUIRE_SERIES(Series::kMariaDb);
  Server primary(Series::kMariaDb);
  ExpectRefused(primary.endpoint(), "ssl-mode=REQUIRED", "the server does not offer it");
  ExpectRefused(primary.endpoint(), "compression=zstd", "does not offer zstd");
}

// MySQL 5.7.20 is built with yaSSL, which ends at TLS 1.1 and takes only RSA keys.
TEST(OldTlsTest, OldVersionsAreSpokenOnlyWherePlainTextWouldDo) {
  REQUIRE_SERIES(Series::kMySql57);
  const TempDir dir;
  CheckedOutput(RunCommand({{"openssl", "genrsa", "-traditional", "-out", dir / "key"}}));
  CheckedOutput(RunCommand({{"openssl", "req", "-x509", "-subj", "/CN=old", "-key", dir / "key",
                             "-out", dir / "cert"}}));
  Server primary(Series::kMySql57, {"--ssl-cert=" + dir / "cert", "--ssl-key=" + dir / "key"});
  const Endpoint source = CreateAccount(primary, "tls", kRelayRights, "REQUIRE SSL");
  InsertRows(primary, CreateTable(primary, "t"), 3, 100'000);
  ExpectRefused(source, "ssl-mode=REQUIRED", "TLS failed");

  Relay relay(source);
  relay.WaitUntilCaughtUp(primary);
  const Endpoint listener = {.port = relay.port(), .user = source.user};
  const std::string sql = "SHOW STATUS LIKE 'Ssl_version'";
  EXPECT_EQ(CheckedOutput(RunMysql(Series::kMySql57, listener, sql)), "Ssl_version\tTLSv1.1\n");
  EXPECT_EQ(Client(listener, {.tls = true}).Query(sql).at(0).at("Value"), "TLSv1.3");

  relay.Stop();
  relay.options().toml = "[tls]\nrequire = true";
  relay.Start();
  EXPECT_THAT(RunMysql(Series::kMySql57, listener, sql).err, HasSubstr("ERROR 2026"));
}

TEST(Ipv6Test, BothSidesWorkOnTheLoopbackAddress) {
  REQUIRE_SERIES(DefaultSeries());
  const std::string addresses = "/proc/net/if_inet6";
  if (RunCommand({{"grep", "-q", "^0*1 ", addresses}}).status != 0) GTEST_SKIP() << "no ::1 here";
  Server primary(DefaultSeries(), {"--bind-address=127.0.0.1,::1"});
  InsertRows(primary, CreateTable(primary, "t"), 3);
  const Endpoint source = {.port = primary.port(), .host = "::1"};
  const Port port;
  // The harness gives the first source an IPv4 listener.
  Relay relay(
      {.source = source.Url(),
       .source_toml = fmt::format("[[source]]\nname = 'six'\nurl = '{}'\nlisten = '[::1]:{}'",
                                  source.Url(), port.number())});
  const Endpoint listener = {.port = port.number(), .host = "::1"};
  Relay downstream(listener);
  downstream.WaitUntilCaughtUp(primary);
  EXPECT_EQ(DumpTransactions(listener, {}), DumpTransactions(source, {}));
  EXPECT_EQ(Client(listener).Value("SELECT USER()"), "repl@::1");
}

}  // namespace
}  // namespace binrelay::harness
