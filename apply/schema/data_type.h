#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace binrelay::schema {

// A column's type in one spelling: INTEGER, INT4 and INT(11) are all the same "int".
struct DataType {
  enum class Family {
    kInteger,
    kDecimal,
    kFloating,
    kBit,
    kYear,
    kTemporal,
    kText,     // CHAR, VARCHAR and the TEXTs.
    kBytes,    // BINARY, VARBINARY and the BLOBs.
    kMembers,  // ENUM and SET.
    kJson,
    kSpatial,
    kVector,
    kAddress,  // MariaDB's UUID, INET4 and INET6.
    kUnknown,
  };

  std::string name;  // As information_schema has it.
  // Characters, bytes, bits or digits. For an integer, only a width that has an effect.
  std::optional<std::uint32_t> length;
  std::optional<std::uint32_t> scale;  // Digits after the point. A time has it unless that is 0.
  bool is_unsigned = false;
  bool is_zerofill = false;
  std::vector<std::string> members;

  Family family() const;
  bool has_collation() const { return family() == Family::kText || family() == Family::kMembers; }
  // Whether its values lie outside the row, so that MySQL allows it no plain default.
  bool is_large() const;
  // For a TEXT or a BLOB: how many bytes it holds. Otherwise 0.
  std::uint64_t capacity() const;
  // Makes it the smallest TEXT or BLOB that holds that many.
  void FitTo(std::uint64_t bytes);

  std::string Sql() const;

  friend bool operator==(const DataType&, const DataType&) = default;
};

}  // namespace binrelay::schema
