// Configuration keys as environment variables.

#include <gmock/gmock.h>

#include <set>

#include "cli/config/config_file.h"
#include "cli/config/environment.h"

namespace binrelay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

// A value that the key takes, found by trying.
std::string SampleValue(const ConfigKey& key) {
  for (const char* text :
       {"1", "1d", "1GB", "a:1", "a.b", "info", "json", "latest", "causal", "stop", "auto",
        "delete", "s3://b", "3e11fa47-71ca-11e1-9e33-c80aa9429562",
        "*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19"}) {
    Config scratch;
    if (key.Set(scratch, 0, {text}).ok()) return text;
  }
  return "no sample fits";
}

TEST(ConfigEnvironmentTest, EveryKeyHasAVariableOfItsOwnThatDoesWhatTheFileDoes) {
  std::set<std::string> names = {std::string(kConfigVariable), kSourcePasswordVariable,
                                 kTargetPasswordVariable};
  for (const ConfigKey& key : ConfigKeys()) {
    const std::string name = VariableOf(key);
    SCOPED_TRACE(name);
    EXPECT_TRUE(names.insert(name).second);
    EXPECT_NE(key.setting.help, "");
    const std::string value = SampleValue(key);
    const std::string heading = key.section->name.empty() ? "" : key.section->Heading();
    Config from_file;
    ASSERT_TRUE(ParseConfigFile(
                    heading + "\n" + std::string(key.setting.key) + " = '" + value + "'", from_file)
                    .ok());
    Config from_variable;
    ASSERT_TRUE(ApplyVariables({{name, value}}, from_variable).ok());
    EXPECT_EQ(from_variable.given, from_file.given);
    EXPECT_THAT(ApplyVariables({{name, std::string(2 << 20, 'x')}}, from_variable).ToString(),
                testing::StartsWith(name + ": the value has 2097152 bytes"));
  }
  EXPECT_TRUE(names.contains("BINRELAY_DATA_DIR"));
  EXPECT_TRUE(names.contains("BINRELAY_RETENTION_MAX_AGE"));
}

TEST(ConfigEnvironmentTest, NumbersChooseTablesAndCommasMakeLists) {
  Config config;
  ASSERT_TRUE(ParseConfigFile("[[source]]\nname = 'eu'\nfailover = ['old']", config).ok());
  ConfigVariables variables = {{"BINRELAY_SOURCE_1_FAILOVER", "a, [::1]:7"},
                               {"BINRELAY_SOURCE_2_NAME", "us"},
                               {"BINRELAY_SOURCE_2_PASSWORD", "secret"},
                               {"BINRELAY_FILTER_IGNORE", "delete,drop table"}};
  for (int i = 1; i <= 11; ++i)
    variables["BINRELAY_ROUTE_" + std::to_string(i) + "_FROM"] = "s" + std::to_string(i) + ".*";
  const Status applied = ApplyVariables(variables, config);
  ASSERT_TRUE(applied.ok()) << applied.ToString();
  FindPasswordVariables(variables, config);
  EXPECT_EQ(config.sources.at(0).relay.name, "eu");
  EXPECT_EQ(config.sources.at(0).relay.follow.failover,
            (std::vector<Address>{{"a", 3306}, {"::1", 7}}));
  EXPECT_EQ(config.sources.at(0).password_variable, "");
  EXPECT_EQ(config.sources.at(1).relay.name, "us");
  EXPECT_EQ(config.sources.at(1).password_variable, "BINRELAY_SOURCE_2_PASSWORD");
  EXPECT_THAT(config.filters.at(0).ignore, ElementsAre("delete", "drop table"));
  EXPECT_EQ(config.routes.at(9).from.parts.schema, "s10");
}

TEST(ConfigEnvironmentTest, AMistakeNamesItsVariable) {
  const std::vector<std::pair<ConfigVariables, std::string>> cases = {
      {{{"BINRELAY_LOOPS", "many"}}, "BINRELAY_LOOPS: 'many' is not a number"},
      {{{"BINRELAY_SOURCE_0_NAME", "a"}}, "BINRELAY_SOURCE_0_NAME: the numbers start at 1"},
      {{{"BINRELAY_ROUTE_9999999999_TO", "a.b"}}, "_TO: there is no route number 1"},
      {{{"BINRELAY_SOURCE_NAME", "a"}, {"BINRELAY_SOURCE_1_NAME", "b"}},
       "BINRELAY_SOURCE_1_NAME and BINRELAY_SOURCE_NAME set the same key"},
      {{{"BINRELAY_SOURCE_NAME", "a"}, {"BINRELAY_SOURCE_2_NAME", "b"}},
       "BINRELAY_SOURCE_NAME: the configuration has several sources"},
      {{{"BINRELAY_SOURCE_LISTEN", "mysql://u:hunter2@db"}}, "'mysql://u:*******@db'"}};
  for (const auto& [variables, expected] : cases) {
    const Status error = LoadSettings({.variables = variables}).status();
    EXPECT_EQ(error.code(), Status::Code::kInvalid);
    EXPECT_THAT(error.ToString(), HasSubstr(expected));
  }
}

TEST(ConfigEnvironmentTest, OtherVariablesChangeNothingAndOnlyNearMissesAreReported) {
  const ConfigVariables variables = {{"BINRELAY_PORT", "tcp://127.0.0.1:3307"},
                                     {"BINRELAY_PORT_3307_TCP_ADDR", "127.0.0.1"},
                                     {"BINRELAY_SOURCE_SERVICE_HOST", "127.0.0.1"},
                                     {"BINRELAY_SOURCE_7_PORT", "1"},
                                     {"BINRELAY_CACHE", "/cache"},
                                     {"BINRELAY_SEED", "1"},
                                     {"BINRELAY_", "1"},
                                     {"BINRELAY_TARGET_PASSWORD", "p"},
                                     {"BINRELAY_SOURCE_2_PASSWORD", "p"},
                                     {"BINRELAY_RETENTION_MAXAGE", "7d"},
                                     {"BINRELAY_KEY_FILE", "keys"},
                                     {"BINRELAY_LOOPS", "3"}};
  const Result<Config> config = LoadSettings({.variables = variables});
  ASSERT_TRUE(config.ok()) << config.status().ToString();
  EXPECT_THAT(config->given, ElementsAre(Pair("loops", "3")));
  EXPECT_TRUE(config->sources.empty() && !config->target);
  EXPECT_THAT(
      FindMisspeltVariables(variables),
      ElementsAre(
          "the variable BINRELAY_KEY_FILE is ignored; did you mean BINRELAY_ENCRYPTION_KEY_FILE?",
          "the variable BINRELAY_RETENTION_MAXAGE is ignored; did you mean "
          "BINRELAY_RETENTION_MAX_AGE?"));
}

TEST(ConfigEnvironmentTest, FlagsGoToTheSourceThatIsChosenByName) {
  const Result<Config> config = LoadSettings(
      {.variables = {{"BINRELAY_SOURCE_1_NAME", "eu"}, {"BINRELAY_SOURCE_2_NAME", "us"}},
       .flags = {{"--time-zone", {"+02:00"}}},
       .only = "us"});
  ASSERT_TRUE(config.ok()) << config.status().ToString();
  ASSERT_EQ(config->sources.size(), 1U);
  EXPECT_EQ(config->sources[0].relay.name, "us");
  EXPECT_EQ(config->sources[0].time_zone, "+02:00");
  EXPECT_EQ(config->other_sources, 1U);
}

}  // namespace
}  // namespace binrelay
