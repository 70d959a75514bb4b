// binrelay diff goes by values, whichever server or type holds them. No applier runs here: each
// side gets its rows by SQL, so that the test decides what is equal.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/e2e/apply/pairs.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

// A column on each side, and a value in it.
struct ValuePair {
  std::string source_type;
  std::string source_value;
  std::string target_type;   // By default the source's.
  std::string target_value;  // Likewise.
};

std::vector<ValuePair> EqualValuePairs() {
  return {
      {"JSON", R"('{"id":1,"age":3,"z":{"bb":[10.0,1e300,1e15,-0.0],"c":1.5e-9}}')", "JSON"},
      {"JSON", R"('["\\u2028\\b\\u00e9</", 18446744073709551615, null, true, {}, []]')", "JSON"},
      {"JSON", R"('{"b":10.0,"a":1}')", "JSON", R"('{"a":1,"b":10}')"},
      {"JSON", "NULL", "JSON"},
      {"DECIMAL(4,4)", "-0.1234"},
      {"DECIMAL(6,2) ZEROFILL", "1.5"},
      {"INT(8) ZEROFILL", "7", "BIGINT"},
      {"DOUBLE ZEROFILL", "1.5"},
      {"DOUBLE", "-1.7976931348623157e308"},
      {"DOUBLE", "-1.2345678901234566e-7"},
      {"DOUBLE", "2.2250738585072014e-308"},
      {"DOUBLE", "1e15"},
      {"DOUBLE", "0"},
      {"FLOAT", "1.2345678e30"},
      {"FLOAT(7,2)", "1.1"},
      {"FLOAT", "0.15625", "DOUBLE"},
      {"DECIMAL(5,2)", "-1.5", "DECIMAL(20,6)"},
      {"DECIMAL(65,30)", "-12345678901234567890123456789012345.5"},
      {"INT", "100", "DECIMAL(20,2)"},
      {"DECIMAL(5,2)", "0.1", "DOUBLE"},
      {"BIT(64)", "0xffffffffffffffff"},
      {"YEAR", "0", "SMALLINT"},
      {"DATETIME", "'2020-01-01 10:00:00'", "DATETIME(6)"},
      {"TIMESTAMP(1) NULL", "'2020-01-01 10:00:00.5'", "TIMESTAMP(3) NULL"},
      {"DATE", "'2020-01-01'", "DATETIME(2)"},
      {"TIME(1)", "'-100:00:00.5'", "TIME(4)"},
      {"SET('a','b')", "'a,b'", "SET('b','c','a')"},
      {"VARCHAR(9) CHARSET latin1", "_utf8mb4 'é?'"},
      {"VARCHAR(9) CHARSET ascii", "'a?'"},
      {"CHAR(2) CHARSET utf8mb4", "_utf8mb4 '†🪁'"},
      {"VARCHAR(9) CHARSET gbk", "_utf8mb4 '中?'"},
      {"VARCHAR(9) CHARSET cp1250", "_utf8mb4 'ř?'", "VARCHAR(9) CHARSET utf8mb4"},
      {"VARCHAR(9) CHARSET cp932", "X'8790'", "VARCHAR(9) CHARSET utf8mb4", "_utf8mb4 '≒'"},
  };
}

std::vector<ValuePair> UnequalValuePairs() {
  std::vector<ValuePair> pairs = {
      {"JSON", "'[9007199254740993]'", "", "'[9007199254740992]'"},
      {"JSON", "'[-1.2345678901234567e-100]'", "", "'[-1.2345678901234562e-100]'"},
      {"JSON", "'[1,2]'", "", "'[2,1]'"},
      {"JSON", R"('{"a":1}')", "JSON", R"('{"a":"1"}')"},
      {"JSON", R"('{"a":1,"b":2}')", "JSON", R"('{"a":2,"b":1}')"},
      {"JSON", "'null'", "JSON", "NULL"},
      {"LONGTEXT", R"('{"a":1,"b":2}')", "", R"('{"b":2,"a":1}')"},
      {"DECIMAL(4,4)", "-0.1234", "", "-0.1235"},
      {"DOUBLE", "-1.2345678901234567e-100", "", "-1.2345678901234569e-100"},
      {"DOUBLE", "1", "", "2"},
      {"DOUBLE", "0", "", "NULL"},
      {"FLOAT", "1.2345678", "", "1.2345679"},
      {"FLOAT", "0.1", "DOUBLE"},
      {"BIGINT", "9007199254740993", "DOUBLE"},
      {"DECIMAL(5,2)", "1.5", "DECIMAL(20,6)", "1.500001"},
      {"INT", "100", "DECIMAL(20,2)", "1"},
      {"DATETIME", "'2020-01-01 10:00:00'", "DATETIME(6)", "'2020-01-01 10:00:00.000001'"},
      {"DATE", "'2020-01-01'", "DATETIME", "'2020-01-01 00:00:01'"},
      {"SET('a','b')", "'a'", "SET('b','a')", "'b'"},
      {"VARCHAR(9) CHARSET cp1250", "X'81'", "VARCHAR(9) CHARSET utf8mb4", "'?'"},
  };
  if (TargetIsTidb()) return pairs;  // It lacks these character sets.
  pairs.push_back({"VARCHAR(9) CHARSET cp1250", "X'81'", "", "'?'"});
  pairs.push_back({"VARCHAR(9) CHARSET cp1250", "X'81'", "", "X'83'"});
  pairs.push_back({"VARCHAR(9) CHARSET cp932", "X'8790'", "", "X'81E0'"});
  return pairs;
}

class CompareValuesTest : public PairTest {
 protected:
  void Begin(Series from, Series to) {
    Use(from, to);
    RunAll(target().sql(), {"CREATE DATABASE brt", "USE brt"});
  }

  // `columns` and `rows` have {} for the type and the value.
  void Create(const std::string& table, const std::string& columns, const std::string& rows,
              const ValuePair& pair) {
    const auto fill = [&](Client& client, const std::string& type, const std::string& value) {
      RunAll(client, {fmt::format(fmt::runtime("CREATE TABLE {} (" + columns + ")"), table, type),
                      fmt::format(fmt::runtime("INSERT INTO {} " + rows), table, value)});
    };
    fill(source().sql(), pair.source_type, pair.source_value);
    fill(target().sql(), pair.target_type.empty() ? pair.source_type : pair.target_type,
         pair.target_value.empty() ? pair.source_value : pair.target_value);
  }

  // The same in a table with a key and in one without.
  void CreateBoth(const std::vector<ValuePair>& pairs) {
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      Create(fmt::format("keyed{}", i), "id INT PRIMARY KEY, v {}", "VALUES (1, {})", pairs[i]);
      Create(fmt::format("bare{}", i), "v {}", "VALUES ({})", pairs[i]);
    }
  }

  std::string Diff() {
    const Outcome outcome = RunBinrelay({"diff", "--source", source().root().Url(), "--target",
                                         target().root().Url(), "--name", target().checkpoint()});
    return outcome.out + outcome.err;
  }

  void ExpectValuesDecide(Series from, Series to) {
    Begin(from, to);
    std::vector<ValuePair> equal = EqualValuePairs();
    if (from == Series::kMariaDb) {
      equal.push_back({"UUID", "'123e4567-e89b-12d3-a456-426655440000'", "CHAR(36)"});
      equal.push_back({"INET6", "'2001:db8::ff00:4'", "VARCHAR(45) CHARSET ascii"});
    }
    CreateBoth(equal);
    EXPECT_THAT(Diff(), HasSubstr(fmt::format("rows: {}; differences: 0\n", 2 * equal.size())));

    Begin(from, to);
    const std::vector<ValuePair> unequal = UnequalValuePairs();
    CreateBoth(unequal);
    const std::string said = Diff();
    for (std::size_t i = 0; i < unequal.size(); ++i) {
      SCOPED_TRACE(unequal[i].source_type + " " + unequal[i].source_value);
      EXPECT_THAT(said, HasSubstr(fmt::format("brt.keyed{}: `id`=1: v is ", i)));
      EXPECT_THAT(said, HasSubstr(fmt::format("brt.bare{}: 1 on the source and 0 on", i)));
    }
    EXPECT_THAT(said, HasSubstr("v is _cp1250 X'81' on the source and '?' on the target"));
    EXPECT_THAT(said, HasSubstr(fmt::format("differences: {}\n", 3 * unequal.size())));
  }
};

TEST_F(CompareValuesTest, FromMySql84) {
  REQUIRE_SERIES(Series::kMySql84);
  ExpectValuesDecide(Series::kMySql84, Series::kMySql84);
}

TEST_F(CompareValuesTest, FromMySql57) {
  REQUIRE_SERIES(Series::kMySql57);
  REQUIRE_SERIES(Series::kMySql84);
  ExpectValuesDecide(Series::kMySql57, Series::kMySql84);
}

TEST_F(CompareValuesTest, FromMariaDb) {
  REQUIRE_SERIES(Series::kMariaDb);
  REQUIRE_SERIES(Series::kMySql84);
  ExpectValuesDecide(Series::kMariaDb, Series::kMySql84);
}

TEST_F(CompareValuesTest, ARowIsFoundAgainByAnyKey) {
  REQUIRE_SERIES(Series::kMySql84);
  Begin(Series::kMySql84, Series::kMySql84);
  std::vector<ValuePair> keys = {
      {"DECIMAL(4,4)", "-0.1234", "DECIMAL(9,6)"},
      {"DOUBLE", "-1.2345678901234567e-100"},
      {"FLOAT", "1.1"},
      {"YEAR", "0"},
      {"BIT(64)", "0xffffffffffffffff"},
      {"DATE", "'2020-01-01'", "DATETIME(3)"},
      {"VARBINARY(9)", "X'FF00'"},
      {"VARCHAR(9) CHARSET cp932", "X'8790'", "VARCHAR(9) CHARSET utf8mb4", "_utf8mb4 '≒'"}};
  if (!TargetIsTidb()) keys.push_back({"VARCHAR(9) CHARSET cp1250", "X'81'"});
  for (std::size_t i = 0; i < keys.size(); ++i) {
    Create(fmt::format("t{}", i), "k {} PRIMARY KEY, v INT", "VALUES ({}, 1)", keys[i]);
    target().Execute(fmt::format("UPDATE t{} SET v = 2", i));
  }
  const std::string said = Diff();
  for (std::size_t i = 0; i < keys.size(); ++i) {
    EXPECT_THAT(said, testing::ContainsRegex(
                          fmt::format("brt.t{}: `k`=[^\n]*: v is '1' on the source and '2'", i)));
  }
}

TEST_F(CompareValuesTest, OneChangedDocumentIsFoundAmongManyThatPrintDifferently) {
  REQUIRE_SERIES(Series::kMySql84);
  Begin(Series::kMySql84, Series::kMySql84);
  const ValuePair pair = {"JSON", "'.0}'", "", "'}'"};
  const std::string document = R"(CONCAT('{{"id":1,"age":', n, {}))";
  const std::string numbers = " FROM (" + SelectNumbers(5) + ") numbers WHERE n < ";
  Create("keyed", "id INT PRIMARY KEY, j {}", "SELECT n, " + document + numbers + "21000", pair);
  Create("bare", "j {}", "SELECT " + document + numbers + "600", pair);
  RunAll(target().sql(), {"UPDATE keyed SET j = JSON_SET(j, '$.id', 2) WHERE id = 20500",
                          "INSERT INTO bare SELECT j FROM bare WHERE j->'$.age' = 7"});
  EXPECT_THAT(Diff(), testing::AllOf(HasSubstr("brt.keyed: `id`=20500: j is "),
                                     HasSubstr("brt.bare: 1 on the source and 2 on the target"),
                                     HasSubstr("rows: 21600; differences: 2\n")));
}

TEST_F(CompareValuesTest, AnInvalidEnumIsNotTheEmptyMember) {
  REQUIRE_SERIES(Series::kMySql84);
  Begin(Series::kMySql84, Series::kMySql84);
  Create("t", "id INT PRIMARY KEY, v {}", "VALUES (1, {}), (2, ''), (3, 'a')",
         {"ENUM('a','')", "''"});
  source().Execute("UPDATE IGNORE t SET v = 'none' WHERE id = 1");
  EXPECT_THAT(Diff(), testing::AllOf(HasSubstr("`id`=1: v is _invalid X'' on the source and '' on"),
                                     HasSubstr("differences: 1\n")));
}

TEST_F(CompareValuesTest, VectorsAndBinaryStringsInDocuments) {
  REQUIRE_SERIES(Series::kMySql96);
  Begin(Series::kMySql96, TargetIsTidb() ? Series::kMySql84 : Series::kMySql96);  // One TiDB.
  const auto vector = [](const std::string& text) {
    return TargetIsTidb() ? text : "STRING_TO_VECTOR(" + text + ")";
  };
  const std::string stored = "STRING_TO_VECTOR('[0.1,1e20]')";
  CreateBoth({{"VECTOR(2)", stored, "", vector("'[0.1,1e20]'")},
              {"JSON", "JSON_ARRAY(_binary X'" + std::string(200, 'F') + "')"},
              {"VECTOR(2)", stored, "", vector("'[0.10000001,1e20]'")}});
  EXPECT_THAT(Diff(), testing::AllOf(HasSubstr("brt.keyed2: `id`=1: v is '[0.1,"),
                                     HasSubstr("differences: 3\n")));
}

}  // namespace
}  // namespace binrelay::harness
