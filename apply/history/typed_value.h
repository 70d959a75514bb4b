#pragma once

#include <string>
#include <vector>

#include "apply/stream/field_text.h"

namespace binrelay {

// A value as a user types it, read for one column: 42, 19.9, 2024-03-01, paid, 0xff00 or NULL.
class TypedValue {
 public:
  // Fails, with what the column holds, if the text cannot be a value of its type.
  static Result<TypedValue> Parse(std::string_view text, const ColumnInfo& column);

  // Text is compared exactly, whatever the column's collation.
  Result<bool> Equals(const Field& field, const ColumnInfo& column) const;

 private:
  bool is_null_ = false;
  std::vector<std::string> forms_;  // What the text can mean, each as ComparableForm() gives it.
};

}  // namespace binrelay
