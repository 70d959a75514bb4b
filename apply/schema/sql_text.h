#pragma once

// Names and text as SQL. They hold for a connection in utf8mb4, or in any character set whose
// ASCII bytes always mean ASCII, with backslash escapes on.

#include <string>

#include "base/bytes.h"
#include "protocol/rows/table_map.h"

namespace binrelay {

std::string QuoteName(std::string_view name);
std::string QuoteName(const TableName& name);

void AppendQuoted(Bytes text, std::string& out);
std::string Quoted(Bytes text);

}  // namespace binrelay
