#include "tests/support/ddl/random_rows.h"

#include <fmt/core.h>

#include <vector>

#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay::test {
namespace {

std::vector<std::string> SampleValuesOf(const schema::DataType& type) {
  using enum schema::DataType::Family;
  switch (type.family()) {
    case kInteger:
    case kBit:
      return {"0", "1", "2", "3", "7", "100", "-1", "255", "18446744073709551615"};
    case kDecimal:
    case kFloating:
      return {"0", "1", "2", "0.5", "-0.0001", "12.345", "1e10"};
    case kYear:
      return {"0", "1999", "2024", "2155"};
    case kTemporal:
      if (type.name == "time") return {"'00:00:00'", "'12:30:01.654321'", "'-838:59:59'"};
      return {"'2024-03-02 01:00:00'", "'1999-12-31 23:59:59.654321'", "'2030-06-15'",
              "'0000-00-00'"};
    case kMembers:
      return {"0", "1", "2", "3"};
    case kJson:
      return {R"('{"b": [1, "é"], "a": null}')", "'[]'", "'7'", R"('"text"')"};
    case kSpatial:
      return {"ST_GeomFromText('POINT(1 2)')", "ST_GeomFromText('LINESTRING(0 0, 1 1)')"};
    case kAddress:
      return {"'123e4567-e89b-12d3-a456-426614174000'", "'2001:db8::1'", "'10.0.0.1'"};
    case kBytes:
      return {"''", "'1'", "'a'", "'A'", "x'00ff27'", "x'6100'"};
    default:
      return {"''", "'1'", "'2'", "'a'", "'B'", "'é'", "'c '", "'it''s'", "'12.5'", "'ж😀'"};
  }
}

std::string RandomValue(Random& random, const schema::Column& column) {
  if (column.is_generated() || random.OneIn(8)) return "DEFAULT";
  if (column.nullable && random.OneIn(8)) return "NULL";
  const std::string value = random.Pick(SampleValuesOf(column.type));
  // TiDB takes hidden row ids from the same counter, so the largest value would leave it none.
  return column.auto_increment && value.size() > 3 ? "9" : value;
}

std::string RandomAssignment(Random& random, const schema::Column& column) {
  return QuoteName(column.name) + " = " + RandomValue(random, column);
}

}  // namespace

std::string RandomRowChange(Random& random, const schema::Table& table) {
  const std::string name = QuoteName(table.name);
  const std::uint64_t kind = random.Below(8);
  if (kind == 0) return fmt::format("DELETE FROM {} LIMIT 1", name);
  if (kind <= 2) {
    const schema::Column& column = random.Pick(table.columns);
    return fmt::format("UPDATE IGNORE {} SET {} LIMIT 2", name, RandomAssignment(random, column));
  }
  std::vector<std::string> values;
  values.reserve(table.columns.size());
  for (const schema::Column& column : table.columns)
    values.push_back(RandomAssignment(random, column));
  return fmt::format("{} {} SET {}", kind == 3 ? "REPLACE" : "INSERT IGNORE", name,
                     Join(values, ", "));
}

}  // namespace binrelay::test
