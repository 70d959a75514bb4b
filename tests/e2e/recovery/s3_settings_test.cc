// How the S3 client finds its address and credentials. Every server here is a mock on loopback.

#include <fmt/core.h>

#include <filesystem>
#include <future>

#include "base/text.h"
#include "bucket/s3/upload.h"
#include "tests/e2e/recovery/s3_fixture.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using Style = BucketLocation::AddressStyle;

// The URL of the key "k", or the error. Sends nothing.
std::string UrlFor(const BucketLocation& location, const Arguments& variables = {}) {
  const s3::Environment environment(variables);
  const Result<s3::Address> address =
      s3::Address::Resolve(location, environment, ValueOf(s3::Profile::Load(environment)));
  if (!address.ok()) return address.status().ToString();
  return address->UrlOf(address->prefix + "k", address->region).ToString();
}

TEST(S3AddressTest, ChoosesHostAndStyle) {
  EXPECT_EQ(UrlFor({"s3://logs"}), "https://logs.s3.us-east-1.amazonaws.com/k");
  EXPECT_EQ(UrlFor({"s3://my.logs/a b/"}, {"AWS_DEFAULT_REGION=eu-west-1"}),
            "https://s3.eu-west-1.amazonaws.com/my.logs/a%20b/k");
  EXPECT_EQ(UrlFor({"s3://logs", "", Style::kPath},
                   {"AWS_REGION=cn-north-1", "AWS_DEFAULT_REGION=eu-west-1"}),
            "https://s3.cn-north-1.amazonaws.com.cn/logs/k");
  EXPECT_EQ(UrlFor({"s3://logs/p", "https://store.test:443/s3/"}),
            "https://store.test/s3/logs/p/k");
  EXPECT_EQ(UrlFor({"s3://logs", "http://[::1]:9000"}), "http://[::1]:9000/logs/k");
  EXPECT_EQ(UrlFor({"s3://logs", "http://store.test:81", Style::kVirtualHost}),
            "http://logs.store.test:81/k");
}

TEST(S3AddressTest, TakesTheNearestSetting) {
  const TempDir dir;
  WriteFile(dir / "config",
            "[default]\nregion = sa-east-1\ns3 =\n  region = nested\n"
            "[profile one]\nendpoint_url = http://profile.test\n"
            "[profile two]\nendpoint_url = http://profile.test\nservices = own\n"
            "[services own]\ns3 =\n  endpoint_url = http://service.test\n");
  Arguments variables = {"AWS_CONFIG_FILE=" + dir / "config"};
  EXPECT_EQ(UrlFor({"s3://b"}, variables), "https://b.s3.sa-east-1.amazonaws.com/k");
  for (const auto& [variable, url] : std::vector<std::pair<std::string, std::string>>{
           {"AWS_PROFILE=one", "http://profile.test/b/k"},
           {"AWS_PROFILE=two", "http://service.test/b/k"},
           {"AWS_ENDPOINT_URL=http://all.test", "http://all.test/b/k"},
           {"AWS_ENDPOINT_URL_S3=http://s3.test", "http://s3.test/b/k"}}) {
    variables.push_back(variable);
    EXPECT_EQ(UrlFor({"s3://b"}, variables), url);
  }
  EXPECT_EQ(UrlFor({"s3://b", "http://own.test"}, variables), "http://own.test/b/k");
}

TEST(S3AddressTest, ExplainsMistakesWithoutRepeatingSecrets) {
  for (const auto& [error, part] : std::vector<std::pair<std::string, std::string>>{
           {UrlFor({"s3://"}), "s3://BUCKET"},
           {UrlFor({"s3://key:hunter2@logs/p"}), "AWS_SECRET_ACCESS_KEY"},
           {UrlFor({"s3://logs/a/../b"}), ".."},
           {UrlFor({"s3://logs", "store.test:9000"}), "http://HOST:PORT"},
           {UrlFor({"s3://logs", "http://key:hunter2@store.test"}), "password"},
           {UrlFor({"s3://logs"}, {"AWS_ENDPOINT_URL=ftp://store.test"}), "AWS_ENDPOINT_URL"},
           {UrlFor({"s3://logs", "http://127.0.0.1", Style::kVirtualHost}), "IP address"},
           {UrlFor({"s3://logs"}, {"AWS_REGION=EU (Ireland)"}), "AWS_REGION"}}) {
    EXPECT_THAT(error, HasSubstr(part));
    EXPECT_FALSE(Contains(error, "hunter2"));
  }
}

TEST(S3AddressTest, KeepsEveryObjectWithinTheLimitsOnParts) {
  for (const std::uint64_t size :
       {1ULL << 25, 160'000ULL << 20, (160'000ULL << 20) + 1, 5ULL << 40}) {
    const std::uint64_t part = s3::PartSize(size);
    EXPECT_LE((size + part - 1) / part, 10'000U);
    EXPECT_GE(part, 5ULL << 20);
    EXPECT_LE(part, 5ULL << 30);
  }
}

TEST(S3AddressTest, TrustsOnlyTheGivenAuthorities) {
  const TempDir dir;
  CheckedOutput(RunCommand(
      {{"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=store", "-addext",
        "subjectAltName=IP:127.0.0.1", "-keyout", dir / "key.pem", "-out", dir / "cert.pem"}}));
  std::filesystem::create_directory(dir / "logs");
  WriteFile(dir / "logs/k", HttpReply::With(200, "over TLS", "ETag: x\r\n").bytes);
  const Port port;
  const Process server({{"env", "-C", dir.path(), "openssl", "s_server", "-HTTP", "-accept",
                         port.address(), "-key", "key.pem", "-cert", "cert.pem"}});
  WaitUntil("the server listens", [&] { return IsListening(port.number()); });
  const auto get = [&](const std::string& bundle) {
    return MustOpenS3({"s3://logs", "https://" + port.address()},
                      S3OptionsWith({"AWS_ACCESS_KEY_ID=a", "AWS_SECRET_ACCESS_KEY=b",
                                     "AWS_CA_BUNDLE=" + bundle}))
        ->Get("k");
  };
  EXPECT_TRUE(Failed(get("").status(), kArchiveRefused, "AWS_CA_BUNDLE"));
  EXPECT_TRUE(Failed(get(dir / "missing.pem").status(), kArchiveRefused, "missing.pem"));
  EXPECT_EQ(ValueOf(get(dir / "cert.pem")).bytes, "over TLS");
}

class S3CredentialsTest : public testing::Test {
 protected:
  S3CredentialsTest() { std::filesystem::create_directory(home_ / ".aws"); }

  // Each service that gives credentials is the mock, whatever the test then asks for.
  std::unique_ptr<Bucket> Open(const Arguments& variables = {}, bool uses_roles = false) {
    S3Options options =
        S3OptionsWith(Concat({"HOME=" + home_.path(), "PATH=/usr/bin:/bin",
                              "AWS_EC2_METADATA_SERVICE_ENDPOINT=" + issuer_.endpoint() + "/",
                              "AWS_ENDPOINT_URL_STS=" + issuer_.endpoint()},
                             variables));
    options.clock = [this] { return Now(); };
    return MustOpenS3({"s3://logs", store_.endpoint(), Style::kAuto, uses_roles}, options);
  }

  // The access key and session token that the store saw, or else the error.
  static std::string Identity(Bucket& bucket) {
    const Result<Bucket::Object> echo = bucket.Get("k");
    EXPECT_FALSE(Contains(echo.status().message(), "hunter2")) << echo.status().message();
    return echo.ok() ? echo->bytes
                     : fmt::format("{}: {}", echo.status().reason(), echo.status().message());
  }

  void Save(const std::string& name, const std::string& text) { WriteFile(home_ / name, text); }
  WallTime Now() const { return WallClockNow() + elapsed_.load(); }

  Arguments WebIdentity() const {
    return {"AWS_WEB_IDENTITY_TOKEN_FILE=" + home_ / "token", "AWS_ROLE_ARN=arn:aws:iam::1:role/r"};
  }
  Arguments Container() const {
    return {"AWS_CONTAINER_CREDENTIALS_FULL_URI=" + issuer_.endpoint() + "/creds?id=1",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=" + home_ / "token"};
  }

  TempDir home_;
  std::atomic<Duration> elapsed_{};
  std::atomic<int> issued_ = 0;
  std::atomic<int> expired_ = 0;  // The number of the key that the store calls expired.
  std::atomic<bool> is_issuer_down_ = false;
  MockHttpServer issuer_{[this](const HttpRequest& request) { return Issue(request); }};

 private:
  HttpReply Echo(const HttpRequest& request) const {
    const std::string authorization = request.Header("authorization");
    const std::string key(Split(Split(authorization, '=').at(1), '/').front());
    if (key.ends_with(std::to_string(expired_))) return S3ErrorReply(400, "ExpiredToken");
    return HttpReply::With(200, key + " " + request.Header("x-amz-security-token"), "ETag: x\r\n");
  }

  // STS, a container's agent and the instance metadata service. Credentials last an hour.
  HttpReply Issue(const HttpRequest& request) {
    if (is_issuer_down_) return HttpReply::With(503, "");
    if (request.method == "POST") return IssueBySts(request.body);
    if (request.target == "/creds?id=1") {
      if (request.Header("authorization") != "hunter2+good") return HttpReply::With(401, "");
      return IssueJson("container");
    }
    if (request.method == "PUT" && request.target == "/latest/api/token" &&
        request.headers.contains("x-aws-ec2-metadata-token-ttl-seconds")) {
      return HttpReply::With(200, "session");
    }
    if (request.Header("x-aws-ec2-metadata-token") != "session") return HttpReply::With(401, "");
    const std::string roles = "/latest/meta-data/iam/security-credentials/";
    if (request.target == roles) return HttpReply::With(200, "relay\n");
    return request.target == roles + "relay" ? IssueJson("instance") : HttpReply::With(404, "");
  }

  HttpReply IssueJson(const std::string& name) {
    return HttpReply::With(
        200, fmt::format(R"({{"AccessKeyId": "{}{}", "SecretAccessKey": "hunter2", "Token": "t",)"
                         R"( "Expiration": "{}"}})",
                         name, ++issued_, FormatTime(Now() + 1h)));
  }

  HttpReply IssueBySts(const std::string& form) {
    if (form !=
        "Action=AssumeRoleWithWebIdentity&RoleArn=arn%3Aaws%3Aiam%3A%3A1%3Arole%2Fr&"
        "RoleSessionName=binrelay&Version=2011-06-15&WebIdentityToken=hunter2%2Bgood") {
      return HttpReply::With(400,
                             "<ErrorResponse><Error><Code>InvalidIdentityToken</Code><Message>"
                             "hunter2-bad is bad</Message></Error></ErrorResponse>");
    }
    return HttpReply::With(
        200, fmt::format("<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult>"
                         "<Credentials><AccessKeyId>web{}</AccessKeyId><SecretAccessKey>hunter2"
                         "</SecretAccessKey><SessionToken>t</SessionToken><Expiration>{}"
                         "</Expiration></Credentials></AssumeRoleWithWebIdentityResult>"
                         "</AssumeRoleWithWebIdentityResponse>",
                         ++issued_, FormatTime(Now() + 1h)));
  }

  MockHttpServer store_{[this](const HttpRequest& request) { return Echo(request); }};
};

TEST_F(S3CredentialsTest, TakesTheFirstPlaceThatHasThem) {
  Save("token", "hunter2+good\n");
  EXPECT_EQ(Identity(*Open({}, true)), "instance1 t");
  Arguments variables = Container();
  EXPECT_EQ(Identity(*Open(variables, true)), "container2 t");
  variables = Concat(variables, WebIdentity());
  EXPECT_EQ(Identity(*Open(variables, true)), "web3 t");
  Save("out.json", R"({"Version": 1, "AccessKeyId": "process", "SecretAccessKey": "s"})");
  const std::string config = "[default]\ncredential_process = cat \"$HOME/out.json\"\n";
  Save(".aws/config", config);
  EXPECT_EQ(Identity(*Open(variables, true)), "process ");
  Save(".aws/config",
       config + "aws_access_key_id=config\naws_secret_access_key=s\naws_session_token=c");
  EXPECT_EQ(Identity(*Open(variables, true)), "config c");
  Save(".aws/credentials", "[default]\naws_access_key_id=file\naws_secret_access_key=s");
  EXPECT_EQ(Identity(*Open(variables, true)), "file ");
  variables = Concat(variables, {"AWS_ACCESS_KEY_ID=variable\n", "AWS_SECRET_ACCESS_KEY=s",
                                 "AWS_SESSION_TOKEN=v"});
  EXPECT_EQ(Identity(*Open(variables, true)), "variable v");
}

TEST_F(S3CredentialsTest, AsksForNoRoleUnlessTold) {
  EXPECT_THAT(Identity(*Open()), HasSubstr("archive_refused"));
  EXPECT_THAT(Identity(*Open(Container())), HasSubstr("use_role"));
  EXPECT_THAT(Identity(*Open({"AWS_EC2_METADATA_DISABLED=true"}, true)), HasSubstr("DISABLED"));
  EXPECT_EQ(issuer_.connections(), 0);
}

TEST_F(S3CredentialsTest, ReadsFilesAsPeopleSaveThem) {
  Save("keys",
       "\xef\xbb\xbf[ my relay ] # since May\r\n; old: aws_access_key_id = no\r\n\r\n"
       "  AWS_ACCESS_KEY_ID\t=  \"mine\"  ; rotated\r\n  aws_secret_access_key: s\r\n"
       "aws_session_token = a#b;c==\r\n#aws_session_token = no\r\n[default]\r\nstray words\r\n"
       "aws_access_key_id=other\r\naws_secret_access_key=s");
  EXPECT_EQ(Identity(*Open({"AWS_SHARED_CREDENTIALS_FILE=~/keys", "AWS_PROFILE=my relay"})),
            "mine a#b;c==");
  Save("token", "hunter2+good");
  Save(".aws/config",
       "[profile \"k 8\"]\nrole_arn = arn:aws:iam::1:role/r\n"
       "web_identity_token_file = " +
           home_ / "token");
  EXPECT_EQ(Identity(*Open({"AWS_PROFILE=k 8"})), "web1 t");
  Save(".aws/config", "\xff\xfe[");
  EXPECT_THAT([&] { Open(); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr("UTF-16")));
}

TEST_F(S3CredentialsTest, SaysWhatIsWrongAndDoesNotMoveOn) {
  Save("token", "hunter2-bad");
  Save(".aws/config",
       "[profile sso]\nsso_session = corp\n"
       "[profile chained]\nrole_arn = arn\nsource_profile = half\n"
       "[profile half]\naws_access_key_id = a\n"
       "[profile fails]\ncredential_process = echo hunter2; echo hunter2 >&2; exit 3\n"
       "[profile babbles]\ncredential_process = echo hunter2\n"
       "[profile floods]\ncredential_process = yes hunter2\n"
       "[profile newer]\ncredential_process = echo '{\"Version\": 2}'\n");
  for (const auto& [variables, part] : std::vector<std::pair<Arguments, std::string>>{
           {{"AWS_PROFILE=sso"}, "credential_process = aws configure export-credentials"},
           {{"AWS_PROFILE=chained"}, "credential_process = aws configure export-credentials"},
           {{"AWS_PROFILE=half"}, "secret access key is missing"},
           {{"AWS_PROFILE=typo"}, "typo, from AWS_PROFILE, is not in " + home_.path()},
           {{"AWS_PROFILE=fails"}, "status 3"},
           {{"AWS_PROFILE=babbles"}, "JSON"},
           {{"AWS_PROFILE=floods"}, "1 MiB"},
           {{"AWS_PROFILE=newer"}, "Version"},
           {{"AWS_SECRET_ACCESS_KEY=hunter2"}, "access key ID is missing"},
           {{"AWS_ACCESS_KEY_ID=a\nb", "AWS_SECRET_ACCESS_KEY=hunter2"}, "control character"},
           {WebIdentity(), "400 InvalidIdentityToken"},
           {Concat(WebIdentity(), {"AWS_ROLE_ARN="}), "AWS_ROLE_ARN"},
           {Concat(WebIdentity(), {"AWS_WEB_IDENTITY_TOKEN_FILE=" + home_ / "no"}), "cannot read"},
           {Container(), "answered 401"}}) {
    const std::string error = Identity(*Open(variables, true));
    EXPECT_THAT(error, testing::StartsWith("archive_refused"));
    EXPECT_THAT(error, HasSubstr(part));
  }
  EXPECT_EQ(issued_, 0);
}

TEST_F(S3CredentialsTest, RenewsBeforeTheyExpireAndWhenTheStoreSaysSo) {
  const auto bucket = Open({}, true);
  EXPECT_EQ(Identity(*bucket), "instance1 t");
  elapsed_ = 50min;
  EXPECT_EQ(Identity(*bucket), "instance1 t");
  elapsed_ = 56min;
  EXPECT_EQ(Identity(*bucket), "instance2 t");
  expired_ = 2;
  EXPECT_EQ(Identity(*bucket), "instance3 t");
  is_issuer_down_ = true;
  elapsed_ = 56min + 57min;
  EXPECT_EQ(Identity(*bucket), "instance3 t");
  elapsed_ = 56min + 61min;
  EXPECT_THAT(Identity(*bucket), testing::StartsWith("archive_unreachable"));
  is_issuer_down_ = false;
  EXPECT_EQ(Identity(*bucket), "instance4 t");
}

TEST_F(S3CredentialsTest, ReadsTheFileAgainWhenItsKeysAreRejected) {
  Save(".aws/credentials", "[default]\naws_access_key_id=key1\naws_secret_access_key=hunter2");
  const auto bucket = Open();
  EXPECT_EQ(Identity(*bucket), "key1 ");
  expired_ = 1;
  EXPECT_THAT(Identity(*bucket), HasSubstr("ExpiredToken. Check the credentials from the AWS"));
  Save(".aws/credentials", "[default]\naws_access_key_id=key2\naws_secret_access_key=hunter2");
  EXPECT_EQ(Identity(*bucket), "key2 ");
}

TEST_F(S3CredentialsTest, ThreadsShareOneFetch) {
  const auto bucket = Open({}, true);
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] { EXPECT_EQ(Identity(*bucket), "instance1 t"); });
  }
}

TEST_F(S3CredentialsTest, CancelEndsAProcessThatHangs) {
  Save(".aws/config", "[default]\ncredential_process = touch ~/started; sleep 100\n");
  const auto bucket = Open();
  auto identity = std::async(std::launch::async, [&] { return Identity(*bucket); });
  WaitUntil("it has started", [&] { return FileExists(home_ / "started"); });
  bucket->Cancel();
  ASSERT_EQ(identity.wait_for(5s), std::future_status::ready);
  EXPECT_THAT(identity.get(), HasSubstr("cancelled"));
}

}  // namespace
}  // namespace binrelay::harness
