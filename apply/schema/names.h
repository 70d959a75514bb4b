#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "protocol/rows/table_map.h"

namespace binrelay::schema {

// In lower case, as a server that ignores case has it. Names are in UTF-8.
std::string FoldCase(std::string_view name);
TableName FoldCase(const TableName& name);

// The names of columns, keys, constraints and partitions ignore case on every server.
bool SameName(std::string_view a, std::string_view b);

// The element of a vector that has this `name`, or null.
template <class Elements>
auto* FindNamed(Elements& elements, std::string_view name) {
  for (auto& element : elements) {
    if (SameName(element.name, name)) return &element;
  }
  return static_cast<decltype(elements.data())>(nullptr);
}

// Whether `word` is one of `words`, which have spaces between them. It ignores ASCII case.
bool IsAmong(std::string_view word, std::string_view words);

}  // namespace binrelay::schema
