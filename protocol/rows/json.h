#pragma once

// MySQL's binary JSON.

#include <string>
#include <vector>

#include "protocol/rows/table_map.h"

namespace binrelay {

// Borrows from the bytes that it was parsed from.
struct JsonValue {
  enum class Kind : std::uint8_t {
    kObject,
    kArray,
    kLiteral,  // `bytes` is "null", "true" or "false".
    kSigned,   // For the three numbers, `bytes` is as in a column.
    kUnsigned,
    kDouble,
    kString,
    kOpaque,  // A value of an SQL type that JSON lacks.
  };

  Kind kind = Kind::kLiteral;
  ColumnType opaque_type{};
  Bytes key;  // As a member of an object.
  Bytes bytes = "null";
  std::vector<JsonValue> children;
};

Result<JsonValue> ParseJson(Bytes stored);

// The text that MySQL prints for the value, without its spaces.
void AppendJsonText(const JsonValue& value, std::string& out);
// The digits of an opaque DECIMAL, date or time. Nothing for any other value.
std::optional<std::string> OpaqueText(const JsonValue& value);

// One step of an update that was logged as changes to a document.
struct JsonEdit {
  enum class Op { kReplace, kInsert, kRemove };

  Op op = Op::kReplace;
  Bytes path;
  JsonValue value;
};

Result<std::vector<JsonEdit>> ParseJsonEdits(Bytes stored);

}  // namespace binrelay
