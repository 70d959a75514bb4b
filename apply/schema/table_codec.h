#pragma once

#include <string>

#include "apply/schema/table.h"
#include "base/bytes.h"
#include "base/status.h"

namespace binrelay::schema {

// A table as it is stored: the number of its format, which is 1, and then its members.
std::string EncodeTable(const Table& table);
Result<Table> DecodeTable(Bytes stored);

}  // namespace binrelay::schema
