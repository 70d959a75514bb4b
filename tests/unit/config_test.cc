// The configuration file, URLs and values, as people write them.

#include <gmock/gmock.h>

#include "cli/config/config_file.h"
#include "cli/config/sections.h"
#include "cli/config/url.h"
#include "cli/config/values.h"

namespace binrelay {
namespace {

using std::chrono::milliseconds;
using testing::HasSubstr;
using testing::Not;

TEST(ConfigTest, ReadsEverySection) {
  Config config;
  const Status outcome = ParseConfigFile(
      "data_dir = '/srv'\r\ncache_size = '1.5 GiB'\r\nlogin_timeout = 2\r\n"
      "[tls]\r\nrequire = true\r\n"
      "[target]\r\nmode = 'causal'\r\nworkers = 3\r\n"
      "[[account]]\r\nuser = 'cdc'\r\npassword = ''\r\n"
      "[[source]]\r\nname = 'eu'\r\nfailover = ['a', '[::1]:7']\r\nstart = 'binlog.000002:9'\r\n"
      "[[source]]\r\nfailover = 'b:1'\r\nsemi_sync = true\r\n",
      config);
  ASSERT_TRUE(outcome.ok()) << outcome.ToString();
  EXPECT_EQ(config.data_dir, "/srv");
  EXPECT_EQ(config.cache_bytes, 3U << 29);
  EXPECT_EQ(config.limits.login_timeout, milliseconds(2000));
  EXPECT_TRUE(config.tls.required);
  EXPECT_EQ(config.target.value().options.connections(), 3U);
  EXPECT_EQ(config.accounts.at(0).password, "");

  const RelayOptions& eu = config.sources.at(0).relay;
  EXPECT_EQ(eu.name, "eu");
  EXPECT_EQ(eu.follow.failover, (std::vector<Address>{{"a", 3306}, {"::1", 7}}));
  EXPECT_EQ(eu.follow.start.ToString(), "binlog.000002:9");
  EXPECT_FALSE(eu.follow.semi_sync);
  const RelayOptions& unnamed = config.sources.at(1).relay;
  EXPECT_EQ(unnamed.name, "default");
  EXPECT_EQ(unnamed.follow.failover, (std::vector<Address>{{"b", 1}}));
  EXPECT_TRUE(unnamed.follow.semi_sync);
}

TEST(ConfigTest, AMistakeNamesItsLineAndTheWayOut) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\ndatadir = 'x'", "line 2: datadir: there is no such key; the nearest is data_dir"},
      {"[[source]]\nhttp = 'a:1'", "line 2: http: this key belongs at the top of the file"},
      {"semisync = true", "the nearest is semi_sync under [[source]]"},
      {"[source]\nurl = 'x'", "write it as a heading: [[source]]"},
      {"[[target]]\nurl = 'x'", "write it as a heading: [target]"},
      {"[[route]]\nfrom = 'shop'", "line 2: from: 'shop' is not a table pattern"},
      {"[[route]]\nto = 'a.b_*'", "a lone *"},
      {"[[filter]]\nignore = ['drop views']", "drop view, "},
      {"loops = 0", "line 1: loops: '0' is not a number from 1"},
      {"loops = [1]", "this key takes a single"},
      {"cache_size = '1 parsec'", "is not a size"},
      {"[[source]]\nname = '../x'", "is not a name"},
      {"[[account]]\npassword_hash = 'x'", "line 2: password_hash"},
      {"[[account]]\npassword = hunter2", "line 2, column"}};
  for (const auto& [text, expected] : cases) {
    Config config;
    const Status error = ParseConfigFile(text, config);
    EXPECT_EQ(error.code(), Status::Code::kInvalid) << text;
    EXPECT_THAT(error.ToString(), HasSubstr(expected));
    EXPECT_THAT(error.ToString(), Not(HasSubstr("hunter")));
  }
}

TEST(ConfigTest, FlagsMakeASourceAndAreChecked) {
  const ConfigArguments::Flag source = {"--source", {"mysql://u:p@h"}};
  const Result<Config> config =
      LoadConfig({.flags = {source, {"--target", {"mysql://t:q@i:4000"}}, {"--loops", {"2"}}}});
  ASSERT_TRUE(config.ok()) << config.status().ToString();
  EXPECT_EQ(config->sources.at(0).relay.source.password, "p");
  EXPECT_EQ(config->target.value().options.endpoint.address, (Address{"i", 4000}));
  EXPECT_EQ(config->loops, 2U);

  const auto error_with = [&](const ConfigArguments::Flag& flag) {
    return LoadConfig({.flags = {source, flag}}).status().ToString();
  };
  EXPECT_THAT(error_with({"--workers", {"2"}}), HasSubstr("it needs --target"));
  EXPECT_THAT(error_with({"--listen", {"3307"}}), HasSubstr("--listen: '3307' is not an address"));
  EXPECT_THAT(LoadConfig({}).status().ToString(), HasSubstr("there is no source"));
}

TEST(ConfigTest, NotesWhatWasGivenUnderFinalNamesAndWithoutSecrets) {
  Config config;
  ASSERT_TRUE(ParseConfigFile("loops = 2\n[retention]\nmax_age = '7d'\n"
                              "[[source]]\nname = 'eu'\nurl = 'mysql://u:a:b@c@h:1'\n"
                              "failover = ['a', 'b:1']\n[target]\nurl = 'mysql://t:@i'\n"
                              "[[account]]\nuser = 'a.b'\npassword = 'hunter2'\nadmin = true\n"
                              "[[account]]\nuser = 'c'\n"
                              "password_hash = '*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19'\n"
                              "[[route]]\nfrom = 'a.*'\n[[route]]\nto = 'b.*'",
                              config)
                  .ok());
  NameGivenTables(config);
  EXPECT_EQ(config.given, (std::map<std::string, std::string>{{"loops", "2"},
                                                              {"retention.max_age", "7d"},
                                                              {"source.eu.name", "eu"},
                                                              {"source.eu.url", "mysql://u@h:1"},
                                                              {"source.eu.failover", "a, b:1"},
                                                              {"target.url", "mysql://t@i"},
                                                              {"account.a.b.user", "a.b"},
                                                              {"account.a.b.admin", "true"},
                                                              {"account.c.user", "c"},
                                                              {"route.1.from", "a.*"},
                                                              {"route.2.to", "b.*"}}));

  const Result<Config> renamed = LoadConfig(
      {.variables = {{"BINRELAY_SOURCE_NAME", "eu"}, {"BINRELAY_SOURCE_URL", "mysql://u:p@h"}},
       .flags = {{"--name", {"us"}}}});
  ASSERT_TRUE(renamed.ok()) << renamed.status().ToString();
  EXPECT_EQ(renamed->given, (std::map<std::string, std::string>{{"source.us.name", "us"},
                                                                {"source.us.url", "mysql://u@h"}}));
}

TEST(ConfigTest, ReadsUrls) {
  const Result<ServerUrl> full =
      ParseServerUrl("MySQL://r%40x:p%2f@:w@[::1]:7/?ssl-mode=required&compression=zstd");
  ASSERT_TRUE(full.ok()) << full.status().ToString();
  EXPECT_EQ(full->endpoint.user, "r@x");
  EXPECT_EQ(full->endpoint.password, "p/@:w");
  EXPECT_EQ(full->endpoint.address, (Address{"::1", 7}));
  EXPECT_EQ(full->endpoint.ssl_mode, SslMode::kRequired);
  EXPECT_EQ(full->endpoint.compression, Compression::kZstd);

  const Result<ServerUrl> bare = ParseServerUrl("mysql://u@db:3310");
  ASSERT_TRUE(bare.ok());
  EXPECT_FALSE(bare->has_password);
  EXPECT_EQ(bare->endpoint.ssl_mode, SslMode::kPreferred);
  EXPECT_TRUE(ParseServerUrl("mysql://u:@db")->has_password);
}

TEST(ConfigTest, AnErrorInAUrlNeverShowsThePassword) {
  for (const char* text :
       {"u:hunter2@db", "mysql://u:hunter2", "mysql://:hunter2@db", "mysql://u:hunter2%@db",
        "mysql://u:hunter2@db:port", "mysql://u:hunter2@db/shop", "mysql://u:hunter2@db?ssl=on",
        "mysql://u:hunter2@db?ssl-mode=maybe", "mysql://u:hunter2@db?ssl-ca=/nonexistent"}) {
    const Status error = ParseServerUrl(text).status();
    EXPECT_EQ(error.code(), Status::Code::kInvalid) << text;
    EXPECT_THAT(error.ToString(), Not(HasSubstr("hunter")));
  }
  EXPECT_EQ(HidePassword("--source=mysql://u:a@b@db:1"), "--source=mysql://u:***@db:1");
  EXPECT_EQ(HidePassword("mysql://u@db:1"), "mysql://u@db:1");
}

TEST(ConfigTest, AUrlInTheWrongPlaceNeverShowsItsPassword) {
  const std::string url = "mysql://u:hunter2@db:3306";
  Config config;
  std::vector<Status> errors = {LoadConfig({.file = url}).status(),
                                ParseConfigFile("[[source]]\nfailover = ['" + url + "']", config)};
  for (const char* flag : {"--failover", "--listen", "--http", "--start", "--password-file"}) {
    errors.push_back(
        LoadConfig({.flags = {{"--source", {"mysql://u@h"}}, {flag, {url}}}}).status());
  }
  for (const Status& error : errors) {
    EXPECT_EQ(error.code(), Status::Code::kInvalid);
    EXPECT_THAT(error.ToString(), HasSubstr("mysql://u:*******@db:3306"));
  }
}

TEST(ConfigTest, WithoutAPasswordTheDefaultAccountIsForLoopbackOnly) {
  const auto load = [](const char* url, const char* listen) {
    return LoadConfig({.flags = {{"--source", {url}}, {"--listen", {listen}}}}).status();
  };
  EXPECT_THAT(load("mysql://u:@h", "0.0.0.0:3307").ToString(), HasSubstr("anyone could log in"));
  EXPECT_THAT(load("mysql://u:@h", "127.db.example:3307").ToString(),
              HasSubstr("anyone could log in"));
  EXPECT_TRUE(load("mysql://u:p@h", "0.0.0.0:3307").ok());
  for (const char* listen : {"127.0.0.1:3307", "[::1]:3307", "localhost:3307"}) {
    EXPECT_TRUE(load("mysql://u:@h", listen).ok()) << listen;
  }
}

TEST(ConfigTest, ARetentionLimitIsNeverGuessedAt) {
  Config config;
  EXPECT_FALSE(config.retention.max_age || config.retention.max_bytes ||
               config.retention.min_free_bytes);
  ASSERT_TRUE(
      ParseConfigFile("[retention]\nmax_age = '2 weeks'\nmax_size = '10 GiB'", config).ok());
  EXPECT_EQ(config.retention.max_age, std::chrono::days(14));
  EXPECT_EQ(config.retention.max_bytes, 10ULL << 30);
  for (const std::string line :
       {"max_age = 7", "max_age = '6M'", "max_size = 500", "max_size = '0GB'"}) {
    EXPECT_FALSE(ParseConfigFile("[retention]\n" + line, config).ok()) << line;
  }
}

TEST(ConfigTest, ReadsSizesAndDurations) {
  EXPECT_EQ(*ParseSize("10GB"), 10'000'000'000U);
  EXPECT_EQ(*ParseSize(" 10 GiB"), 10ULL << 30);
  EXPECT_EQ(*ParseSize("64m"), 64U << 20);
  EXPECT_EQ(*ParseDuration("7d"), std::chrono::days(7));
  EXPECT_EQ(*ParseDuration("0.25"), milliseconds(250));
  for (const char* text : {"", "-1", "1,5G", "nan", "1e3", "99999999999999999999"}) {
    EXPECT_FALSE(ParseSize(text).ok()) << text;
    EXPECT_FALSE(ParseDuration(text).ok()) << text;
  }
}

}  // namespace
}  // namespace binrelay
