// Both sides of a login, against each other and against what MySQL 8.4.2 sent and stored.

#include "protocol/login/client_login.h"
#include "protocol/login/server_login.h"
#include "protocol/wire/replies.h"
#include "protocol/wire/server_errors.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

using Code = Status::Code;
using Verdict = ServerLogin::Verdict;

// The first two are of "secret".
constexpr Bytes kNativeHash = "*14E65567ABDB5135D0CFD9A70B3032C179A49EE7";
constexpr Bytes kSaltedHash =
    "0x24412430303524387440522115744C6062475668736916526266797871396B716957357869417273396D34734542"
    "745A36364B74545931794B357457442F6B2F34466A446744";
constexpr Bytes kLongPassword = "a password that is longer than one digest of 32 bytes";
constexpr Bytes kLongSaltedHash =
    "0x24412430303524762973631973542142347C7F4F5C3410344E5160762E6E3362697635324A6B394E62484D643376"
    "655A706550472E725849647166706F6B635766744D707141";

// The mysql client logs in as n, with the password "secret", and is switched to the native plugin.
constexpr Bytes kRealGreeting =
    "0a382e342e320009000000326c412316774a1c00ffff210200ffdf1500000000000000000000392d7b055447301a27"
    "2865400063616368696e675f736861325f70617373776f726400";
constexpr Bytes kRealRequest =
    "8da2bf1d00000001ff00000000000000000000000000000000000000000000006e00201114b4311dda7c75f1d9528b"
    "3bea91b1efeecba14b05c01681cce6fe15deaca273686f700063616368696e675f736861325f70617373776f726400"
    "71045f7069640439383633095f706c6174666f726d067838365f3634035f6f73054c696e75780c5f636c69656e745f"
    "6e616d65086c69626d7973716c076f735f7573657204726f6f740f5f636c69656e745f76657273696f6e05382e342e"
    "320c70726f6772616d5f6e616d65056d7973716c07";
constexpr Bytes kRealSwitch =
    "fe6d7973716c5f6e61746976655f70617373776f726400326c412316774a1c392d7b055447301a2728654000";
constexpr Bytes kRealNativeProof = "b810210ffa389e024be6549c56b7dd9450c0aa91";

Greeting RealGreeting() { return Must(ParseGreeting(Hex(kRealGreeting))); }
LoginRequest RealRequest(std::uint32_t offered = ~0U) {
  return Must(ParseLoginRequest(Hex(kRealRequest), offered));
}

TEST(HandshakeTest, ReadsAndWritesMySqlsOwnPackets) {
  const Greeting greeting = RealGreeting();
  EXPECT_EQ(greeting.version, "8.4.2");
  EXPECT_EQ(greeting.connection_id, 9U);
  EXPECT_EQ(greeting.plugin, kCachingSha2Password);
  EXPECT_EQ(ToHex(EncodeGreeting(greeting)), kRealGreeting);
  const std::string own = EncodeLoginRequest(RealRequest(~capability::kAttributes));
  for (const LoginRequest& request : {RealRequest(), Must(ParseLoginRequest(own, ~0U))}) {
    EXPECT_EQ(request.user + " " + request.database, "n shop");
    EXPECT_EQ(request.plugin, kCachingSha2Password);
    EXPECT_EQ(request.compression(), Compression::kZstd);
    EXPECT_EQ(request.zstd_level, 7);
  }
  EXPECT_EQ(RealRequest(capability::kBasic).compression(), Compression::kNone);
}

TEST(HandshakeTest, ATlsRequestIsTheHeadAlone) {
  const LoginRequest request{.capabilities = capability::kBasic | capability::kSsl};
  EXPECT_TRUE(IsTlsRequest(EncodeTlsRequest(request)));
  EXPECT_FALSE(IsTlsRequest(EncodeLoginRequest(request)));
  EXPECT_FALSE(IsTlsRequest(EncodeTlsRequest({.capabilities = capability::kBasic})));
}

TEST(HandshakeTest, MalformedPacketsAreErrors) {
  constexpr std::size_t kEndOfNonce = 51, kEndOfProof = 67;
  for (std::size_t size = 0; size < kEndOfNonce; ++size) {
    EXPECT_TRUE(Fails(ParseGreeting(Hex(kRealGreeting).substr(0, size)), Code::kProtocol)) << size;
  }
  for (std::size_t size = 0; size < kEndOfProof; ++size) {
    EXPECT_EQ(ParseLoginRequest(Hex(kRealRequest).substr(0, size), ~0U).status().server_errno(),
              er::kBadHandshake);
  }
  EXPECT_TRUE(Fails(ParseGreeting("SSH-2.0-OpenSSH"), Code::kProtocol, "not a MySQL server"));
  EXPECT_EQ(ParseGreeting(EarlyErrPacket(Status::Server(1040, "full"))).status().ToString(),
            "full (error 1040)");
}

TEST(LoginTest, TheClientProvesItselfAsMySqlsClientDid) {
  ClientLogin client(RealGreeting(), "secret", false);
  LoginRequest request;
  client.Sign(request);
  EXPECT_EQ(ToHex(request.proof), ToHex(RealRequest().proof));
  EXPECT_EQ(Must(client.OnPacket(Hex(kRealSwitch))), Hex(kRealNativeProof));
  EXPECT_FALSE(client.accepted());
  EXPECT_FALSE(Must(client.OnPacket(OkPacket())));
  EXPECT_TRUE(client.accepted());
}

TEST(LoginTest, TheServerAnswersAsMySqlDid) {
  ServerLogin server(Must(Verifier::FromHash(kNativeHash)), RealGreeting().nonce, false, {});
  EXPECT_EQ(server.Start(RealRequest()).send, Hex(kRealSwitch));
  EXPECT_EQ(server.OnPacket(Hex(kRealNativeProof)).verdict, Verdict::kAccepted);
}

struct Outcome {
  bool accepted = false;
  bool password_was_visible = false;
};

Outcome LogIn(const Verifier& verifier, std::string_view plugin, Bytes password, bool encrypted,
              const std::optional<RsaKey>& key) {
  Greeting greeting = RealGreeting();
  greeting.plugin = plugin;
  ClientLogin client(greeting, std::string(password), encrypted);
  LoginRequest request{.capabilities = capability::kBasic};
  client.Sign(request);
  ServerLogin server(verifier, greeting.nonce, encrypted, key);
  ServerLogin::Step step = server.Start(Must(ParseLoginRequest(EncodeLoginRequest(request), ~0U)));
  Outcome outcome;
  while (step.verdict == Verdict::kPending) {
    const std::string answer = Must(client.OnPacket(step.send.value())).value();
    outcome.password_was_visible |= !password.empty() && Contains(answer, password);
    step = server.OnPacket(answer);
  }
  EXPECT_FALSE(step.send && Must(client.OnPacket(*step.send))) << "the client has more to say";
  outcome.accepted = step.verdict == Verdict::kCheckPassword
                         ? verifier.AcceptsPassword(server.password())
                         : step.verdict == Verdict::kAccepted;
  return outcome;
}

TEST(LoginTest, OnlyTheRightPasswordGetsInByAnyPluginAndNeverTravelsInClear) {
  const RsaKey key = Must(RsaKey::Generate());
  const std::vector<std::pair<Verifier, Bytes>> accounts = {
      {Verifier::FromPassword("secret"), "secret"},
      {Verifier::FromPassword(""), ""},
      {Must(Verifier::FromHash(kNativeHash)), "secret"},
      {Must(Verifier::FromHash(kSaltedHash)), "secret"},
      {Must(Verifier::FromHash(Hex(kLongSaltedHash.substr(2)))), kLongPassword}};
  for (const auto& [verifier, right] : accounts) {
    for (const std::string_view plugin : {kNativePassword, kCachingSha2Password}) {
      for (const bool encrypted : {false, true}) {
        for (const Bytes given : {right, Bytes("Secret"), Bytes("")}) {
          const Outcome outcome = LogIn(verifier, plugin, given, encrypted, key);
          EXPECT_EQ(outcome.accepted, given == right) << plugin << " '" << given << "'";
          EXPECT_TRUE(encrypted || !outcome.password_was_visible);
        }
      }
    }
  }
}

TEST(LoginTest, ASaltedHashTakesNoPasswordWithoutTlsOrRsa) {
  const Verifier verifier = Must(Verifier::FromHash(kSaltedHash));
  EXPECT_FALSE(LogIn(verifier, kCachingSha2Password, "secret", false, std::nullopt).accepted);
  ServerLogin server(verifier, RealGreeting().nonce, false, Must(RsaKey::Generate()));
  EXPECT_EQ(server.Start(RealRequest()).send, "\1\4");
  EXPECT_EQ(server.OnPacket(std::string("secret") + '\0').verdict, Verdict::kDenied);
}

TEST(LoginTest, AProofHoldsForOneNonceAndAtOneLength) {
  const Verifier verifier = Verifier::FromPassword("secret");
  const std::string nonce = RealGreeting().nonce;
  for (const std::string_view plugin : {kNativePassword, kCachingSha2Password}) {
    const std::string proof = PasswordProof(plugin, "secret", nonce);
    EXPECT_TRUE(verifier.AcceptsProof(plugin, proof, nonce));
    EXPECT_FALSE(verifier.AcceptsProof(plugin, proof, std::string(kNonceBytes, 'x')));
    EXPECT_FALSE(verifier.AcceptsProof(plugin, proof + proof, nonce));
    EXPECT_FALSE(verifier.AcceptsProof(plugin, proof.substr(0, 8), nonce));
    EXPECT_FALSE(verifier.AcceptsProof("mysql_clear_password", proof, nonce));
  }
}

TEST(LoginTest, MalformedHashesAreRefused) {
  for (const Bytes hash : {Bytes(), Bytes("secret"), kNativeHash.substr(0, 40),
                           Bytes("*ZZE65567ABDB5135D0CFD9A70B3032C179A49EE7"),
                           kSaltedHash.substr(0, 140), kSaltedHash.substr(0, 141)}) {
    EXPECT_TRUE(Fails(Verifier::FromHash(hash), Code::kInvalid, "mysql.user")) << hash;
  }
}

TEST(LoginTest, TheClientRefusesWhatItCannotAnswerSafely) {
  const auto last_of = [](std::initializer_list<Bytes> packets) {
    ClientLogin client(RealGreeting(), "secret", false);
    Status outcome;
    for (const Bytes packet : packets) outcome = client.OnPacket(packet).status();
    return outcome;
  };
  EXPECT_TRUE(
      Fails(last_of({"\xfemysql_clear_password"}), Code::kProtocol, "mysql_clear_password"));
  EXPECT_TRUE(Fails(last_of({Hex(kRealSwitch).substr(0, 30)}), Code::kProtocol, "malformed"));
  EXPECT_TRUE(Fails(last_of({"\1\4", "\1not a key"}), Code::kProtocol, "RSA public key"));
  EXPECT_TRUE(Fails(last_of({"\1\7"}), Code::kProtocol, "unexpected"));
  EXPECT_TRUE(Fails(last_of({""}), Code::kProtocol, "unexpected"));
  EXPECT_EQ(last_of({ErrPacket(Status::Server(1045, "no"))}).server_errno(), er::kAccessDenied);
}

}  // namespace
}  // namespace binrelay::test
