#include "apply/schema/data_type.h"

#include <fmt/core.h>

#include <array>

#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay::schema {
namespace {

// In the order of DataType::Family.
// clang-format off
constexpr auto kTypesOfFamily = std::to_array<std::string_view>({
    "int bigint tinyint smallint mediumint", "decimal", "float double", "bit", "year",
    "datetime timestamp date time", "varchar char text tinytext mediumtext longtext",
    "varbinary binary blob tinyblob mediumblob longblob", "enum set", "json",
    "geometry point linestring polygon multipoint multilinestring multipolygon geometrycollection",
    "vector", "uuid inet4 inet6",
});
// clang-format on
constexpr auto kLargeSizes = std::to_array<std::string_view>({"tiny", "", "medium", "long"});

constexpr std::uint64_t CapacityOfSize(std::size_t size) { return (256ULL << 8 * size) - 1; }

}  // namespace

DataType::Family DataType::family() const {
  std::size_t index = 0;
  while (index < kTypesOfFamily.size() && !IsAmong(name, kTypesOfFamily[index])) ++index;
  return static_cast<Family>(index);
}

bool DataType::is_large() const {
  return capacity() > 0 || family() == Family::kJson || family() == Family::kSpatial;
}

std::uint64_t DataType::capacity() const {
  if (!name.ends_with("text") && !name.ends_with("blob")) return 0;
  std::size_t size = 0;
  while (size + 1 < kLargeSizes.size() && kLargeSizes[size] != name.substr(0, name.size() - 4))
    ++size;
  return CapacityOfSize(size);
}

void DataType::FitTo(std::uint64_t bytes) {
  std::size_t size = 0;
  while (size + 1 < kLargeSizes.size() && CapacityOfSize(size) < bytes) ++size;
  name = fmt::format("{}{}", kLargeSizes[size], family() == Family::kText ? "text" : "blob");
  length.reset();
}

std::string DataType::Sql() const {
  std::vector<std::string> arguments;
  if (length) arguments.push_back(std::to_string(*length));
  if (scale) arguments.push_back(std::to_string(*scale));
  for (const std::string& member : members) arguments.push_back(Quoted(member));
  return name + (arguments.empty() ? "" : "(" + Join(arguments, ",") + ")") +
         (is_unsigned ? " unsigned" : "") + (is_zerofill ? " zerofill" : "");
}

}  // namespace binrelay::schema
