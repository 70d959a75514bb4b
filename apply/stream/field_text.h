#pragma once

#include <string>

#include "protocol/rows/rows_event.h"

namespace binrelay {

// A field's value without loss, in a form that needs no knowledge of MySQL.
struct FieldText {
  enum class Kind {
    kNull,
    kNumber,  // An integer, a FLOAT or a DOUBLE. Also BIT, and ENUM or SET without their members.
    kText,    // In UTF-8. Also a DECIMAL, a date or a time; a TIMESTAMP is in UTC.
    kBytes,   // Also text that cannot be converted.
    kJson,    // A document.
    kJsonEdits,  // A JSON array of {"op", "path", "value"}, to be done to the document in order.
  };

  Kind kind = Kind::kNull;
  std::string text;
};

// For a field that is not absent. Where the source logs neither signs nor character sets, as MySQL
// 5.7 and by default MariaDB, integers count as signed, and strings as text if they are UTF-8.
Result<FieldText> ReadField(const ColumnInfo& column, const Field& field);

}  // namespace binrelay
