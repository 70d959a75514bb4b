// How much of each column a key holds.

#include <algorithm>
#include <array>

#include "apply/schema/collations.h"
#include "apply/schema/rules/builder.h"
#include "protocol/rows/charset.h"

namespace binrelay::schema {
namespace {

std::uint64_t MostKeyBytes(const Table& table) {
  return table.engine == "aria" ? 2300 : table.engine == "myisam" ? 1000 : 3072;
}

// A prefix that is the whole value is none, and a plain key that is too long is cut. Returns the
// bytes of a string.
std::uint64_t FitPart(KeyPart& part, const Column& column, Index::Kind kind,
                      const TableBuilder& builder) {
  constexpr std::uint64_t kPointBytes = 25;
  const DataType& type = column.type;
  const bool is_string =
      type.family() == DataType::Family::kText || type.family() == DataType::Family::kBytes;
  const bool takes_prefix =
      (is_string || type.family() == DataType::Family::kSpatial) && kind < Index::Kind::kFullText;
  if (!takes_prefix || (type.length && part.prefix >= *type.length)) part.prefix = 0;
  if (!takes_prefix) return 0;
  const std::uint64_t width = MaxBytesPerCharacter(CharsetOf(column.collation));
  const std::uint64_t whole = type.name == "point" ? kPointBytes : type.length.value_or(UINT32_MAX);
  const std::uint64_t asked = part.prefix > 0 ? part.prefix : whole;
  std::uint64_t length = asked;
  if (type.capacity() > 0 && (part.prefix > 0 || kind == Index::Kind::kPlain)) {
    length = std::min(length, type.capacity() / (builder.server.is_mariadb() ? 1 : width));
  }
  const bool is_compact = builder.table.engine == "innodb" &&
                          builder.table.options.contains("ROW_FORMAT") &&
                          IsAmong(builder.table.options.at("ROW_FORMAT"), "COMPACT REDUNDANT");
  if (kind == Index::Kind::kPlain) {
    length = std::min(
        length,
        (is_compact && !builder.server.is_mariadb() ? 767 : MostKeyBytes(builder.table)) / width);
  }
  if (length < asked || type.name == "point") part.prefix = static_cast<std::uint32_t>(length);
  return length * width;
}

}  // namespace

std::uint32_t KeyLengthOf(const Column& column) {
  // clang-format off
  constexpr std::array<std::string_view, 8> kTypesOfSize = {
      "tinyint year", "smallint", "mediumint date time", "int float timestamp inet4", "datetime",
      "", "", "bigint double"};
  // clang-format on
  const DataType& type = column.type;
  const std::uint32_t length = type.length.value_or(0), scale = type.scale.value_or(0);
  const auto packed = [](std::uint32_t digits) { return digits / 9 * 4 + (digits % 9 + 1) / 2; };
  if (type.name == "decimal") return packed(length - scale) + packed(scale);
  if (type.name == "bit") return (length + 7) / 8;
  if (IsAmong(type.name, "uuid inet6")) return 16;
  if (!type.members.empty()) return 1 / MaxBytesPerCharacter(CharsetOf(column.collation));
  for (std::uint32_t size = 1; size <= kTypesOfSize.size(); ++size) {
    if (!IsAmong(type.name, kTypesOfSize[size - 1])) continue;
    return size + (type.family() == DataType::Family::kTemporal ? (scale + 1) / 2 : 0);
  }
  return length;
}

// MariaDB hashes a unique key that is too long. To MySQL, a key on a shape is a spatial one.
void FitParts(Index& index, const TableBuilder& builder) {
  std::uint64_t total_bytes = 0;
  for (KeyPart& part : index.parts) {
    const Column* const column = builder.FindColumn(part.column);
    if (column == nullptr) continue;
    if (column->type.family() == DataType::Family::kSpatial && index.kind == Index::Kind::kPlain &&
        part.prefix == 0 && !builder.server.is_mariadb() &&
        (column->type.name != "point" || builder.server.IsMySql(80000))) {
      index.kind = Index::Kind::kSpatial;
    }
    total_bytes += FitPart(part, *column, index.kind, builder);
  }
  index.is_hashed = builder.server.IsMariaDb(100400) && index.kind == Index::Kind::kUnique &&
                    builder.table.engine != "memory" &&
                    (index.is_hashed || total_bytes > MostKeyBytes(builder.table));
}

}  // namespace binrelay::schema
