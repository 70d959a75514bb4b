// The TiDB dialect, without a server: versions, error classes and settings. Its plans are in
// plan_test.cc.

#include "apply/dialect/tidb/tidb_dialect.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

TiDbDialect TiDb(const std::string& version) {
  return {ServerFacts(), TiDbRelease::Parse("8.0.11-TiDB-" + version).value()};
}

TEST(TiDbDialect, ReadsItsVersion) {
  using Number = std::array<unsigned, 3>;
  for (const auto& [text, number] : std::vector<std::pair<std::string, Number>>{
           {"5.7.25-TiDB-v5.3.4", {5, 3, 4}},
           {"8.0.11-TiDB-v7.5.2-serverless", {7, 5, 2}},
           {"8.0.11-TiDB-v8.10.0-alpha-12-gabc", {8, 10, 0}},
           {"Release Version: v6.5.12\nEdition: Community", {6, 5, 12}},
           {"8.0.11-TiDB-CLOUD.202603.1", {99, 0, 0}},
           {"5.7.25-TiDB-None", {}}}) {
    EXPECT_EQ(TiDbRelease::Parse(text).value().number, number) << text;
  }
  EXPECT_FALSE(TiDbRelease::Parse("8.4.2"));
  EXPECT_EQ(TiDb("v8.5.0").Name(), "TiDB v8.5.0");
  EXPECT_FALSE(TiDb("v6.2.0").value_traits().has_json_bytes);
  EXPECT_TRUE(TiDb("v6.3.0").value_traits().has_json_bytes);
}

TEST(TiDbDialect, ClassifiesErrors) {
  const TiDbDialect tidb = TiDb("v8.5.0");
  const auto expect = [&](ErrorClass error_class, const std::vector<std::uint16_t>& numbers,
                          const std::vector<std::string>& unnumbered) {
    for (const std::uint16_t number : numbers) {
      EXPECT_EQ(tidb.Classify(Status::Server(number, "")), error_class) << number;
    }
    for (const std::string& text : unnumbered) {
      EXPECT_EQ(tidb.Classify(Status::Server(1105, text).In("at COMMIT")), error_class) << text;
    }
  };
  expect(ErrorClass::kRetryable,
         {1205, 1213, 8002, 8005, 8022, 8027, 8028, 8176, 8229, 8245, 8252, 9001, 9002, 9003, 9004,
          9005, 9006, 9007, 9008},
         {"Information schema is changed. [try again later]", "context deadline exceeded"});
  expect(ErrorClass::kTooLarge, {8001, 8004, 8175}, {"Out Of Memory Quota![conn_id=5]"});
  expect(ErrorClass::kPermanent, {1054, 1062, 1064, 1146, 1273, 1366, 1406, 8025, 8141, 8200, 8214},
         {"unsupported add column"});
}

TEST(TiDbDialect, LeavesOutSettingsThatTiDbRefuses) {
  SessionSettings settings = {{"character_set_client", "cp1251"},
                              {"collation_connection", "latin1_bin"},
                              {"default_collation_for_utf8mb4", "utf8mb4_unicode_ci"},
                              {"explicit_defaults_for_timestamp", "OFF"},
                              {"foreign_key_checks", "ON"},
                              {"sql_mode", "ANSI_QUOTES"},
                              {"time_zone", "+02:00"}};
  TiDb("v8.5.0").Adapt(settings);
  EXPECT_EQ(settings, (SessionSettings{{"foreign_key_checks", "ON"},
                                       {"sql_mode", "ANSI_QUOTES"},
                                       {"time_zone", "+02:00"}}));
}

}  // namespace
}  // namespace binrelay::test
