#include <array>
#include <utility>

#include "apply/schema/bytes_literal.h"
#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/parse/grammar.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay::schema {
namespace {

struct TypeSynonym {
  std::string_view phrase;
  std::string_view name;
};

// A phrase comes before any that it begins with.
// clang-format off
constexpr auto kTypeSynonyms = std::to_array<TypeSynonym>({
    {"INTEGER", "int"}, {"INT1", "tinyint"}, {"INT2", "smallint"}, {"INT3", "mediumint"},
    {"MIDDLEINT", "mediumint"}, {"INT4", "int"}, {"INT8", "bigint"}, {"DEC", "decimal"},
    {"NUMERIC", "decimal"}, {"FIXED", "decimal"}, {"FLOAT4", "float"}, {"FLOAT8", "double"},
    {"DOUBLE PRECISION", "double"}, {"CHAR VARYING", "varchar"}, {"CHARACTER VARYING", "varchar"},
    {"CHARACTER", "char"}, {"VARCHARACTER", "varchar"}, {"VARCHAR2", "varchar"},
    {"NCHAR VARCHAR", "varchar"}, {"NCHAR VARYING", "varchar"}, {"NCHAR", "char"},
    {"NVARCHAR", "varchar"}, {"LONG VARBINARY", "mediumblob"}, {"LONG VARCHAR", "mediumtext"},
    {"LONG CHAR VARYING", "mediumtext"}, {"LONG", "mediumtext"}, {"CLOB", "longtext"},
    {"RAW", "varbinary"}, {"SQL_TSI_YEAR", "year"}, {"GEOMCOLLECTION", "geometrycollection"},
});
// clang-format on

std::string ReadTypeName(Reader& in) {
  if (in.Accept("REAL")) return in.has_mode(sql_mode::kRealAsFloat) ? "float" : "double";
  if (in.statement().flavor == Flavor::kMariaDb && in.has_mode(sql_mode::kOracle)) {
    if (in.Accept("DATE")) return "datetime";
    if (in.Accept("NUMBER")) return in.Sees("(") ? "decimal" : "double";
    if (!in.Sees("BLOB (") && in.Accept("BLOB")) return "longblob";
  }
  for (const TypeSynonym& synonym : kTypeSynonyms) {
    if (in.Accept(synonym.phrase)) return std::string(synonym.name);
  }
  in.Accept("mariadb_schema .");
  return ToLower(in.Name());
}

// Bytes in hex or bits are in the column's character set, which is not known yet. Most agree on
// ASCII.
std::string ReadMember(Reader& in) {
  if (in.Peek().kind == Token::Kind::kString) return in.String();
  const std::string_view base = in.AcceptOneOf({"X", "B"});
  const auto bytes =
      BytesOfLiteral(base.empty() ? in.Name() : std::string(base) + "'" + in.String() + "'");
  if (!bytes || !IsAscii(*bytes)) in.Fail();
  return bytes.value_or("");
}

void ReadTypeArguments(Reader& in, DataType& type) {
  if (!in.Accept("(")) return;
  if (type.family() == DataType::Family::kMembers) {
    do {
      type.members.push_back(ReadMember(in));
    } while (in.Accept(","));
  } else {
    type.length = in.Number();
    if (in.Accept(".") && !in.Sees(")")) in.Number();  // A server drops the fraction.
    if (in.Accept(",")) type.scale = in.Number();
  }
  in.Expect(")");
}

std::uint32_t ZerofillWidth(const std::string& integer) {
  if (integer == "tinyint") return 3;
  if (integer == "smallint") return 5;
  return integer == "mediumint" ? 8 : integer == "int" ? 10 : 20;
}

void FillInTypeDefaults(DataType& type) {
  using enum DataType::Family;
  constexpr std::uint32_t kFloatBits = 24, kVectorLength = 2048;
  const DataType::Family family = type.family();
  if (family == kInteger) {
    const bool is_boolean = type.name == "tinyint" && type.length == 1 && !type.is_unsigned;
    if (type.is_zerofill && type.length.value_or(0) == 0) type.length = ZerofillWidth(type.name);
    if (!type.is_zerofill && !is_boolean) type.length.reset();
  } else if (family == kDecimal) {
    if (type.length.value_or(0) == 0) type.length = 10;
    type.scale = type.scale.value_or(0);
  } else if (family == kFloating && type.length && !type.scale) {
    type.name = *std::exchange(type.length, std::nullopt) > kFloatBits ? "double" : "float";
  } else if (family == kTemporal || family == kYear) {
    const std::uint32_t digits = std::exchange(type.length, std::nullopt).value_or(0);
    if (digits > 0 && family == kTemporal) type.scale = digits;
  } else if (type.name == "bit") {
    if (type.length.value_or(0) == 0) type.length = 1;  // MariaDB takes BIT(0).
  } else if (!type.length && (family == kVector || IsAmong(type.name, "char binary"))) {
    type.length = family == kVector ? kVectorLength : 1;
  }
}

}  // namespace

void ReadDataType(Reader& in, ColumnClause& clause) {
  DataType& type = clause.column.type;
  if (in.Accept("NATIONAL") || in.SeesOneOf("NCHAR NVARCHAR")) clause.charset.charset = "utf8mb3";
  if (!in.AcceptOneOf({"BOOL", "BOOLEAN"}).empty()) {
    type = {"tinyint", 1};
    return;
  }
  type.name = ReadTypeName(in);
  if (type.family() == DataType::Family::kUnknown) in.Fail();
  ReadTypeArguments(in, type);
  while (in.SeesOneOf("SIGNED UNSIGNED ZEROFILL")) {
    type.is_zerofill = type.is_zerofill || in.Sees("ZEROFILL");
    type.is_unsigned = type.is_unsigned || (!in.Sees("SIGNED") && type.name != "year");
    in.Next();
  }
  FillInTypeDefaults(type);
}

bool AcceptCharset(Reader& in, CharsetClause& clause) {
  const std::string_view keyword =
      in.AcceptOneOf({"CHARACTER SET", "CHAR SET", "CHARSET", "COLLATE"});
  if (keyword.empty()) return false;
  in.Accept("=");
  (keyword == "COLLATE" ? clause.collation : clause.charset) = CanonicalCollation(in.Name());
  clause.charset_is_last = keyword != "COLLATE";
  return true;
}

}  // namespace binrelay::schema
