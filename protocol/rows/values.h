#pragma once

// Stored values as numbers and text. The bytes must have the size that their column gives them;
// beyond that, any bytes are safe, and the text holds only digits and punctuation.

#include <optional>
#include <string>

#include "protocol/rows/table_map.h"

namespace binrelay {

// Of at most eight bytes. Integers, ENUM and SET are little-endian, and BIT is big-endian.
std::uint64_t LittleEndian(Bytes bytes);
std::int64_t SignedLittleEndian(Bytes bytes);
std::uint64_t BigEndian(Bytes bytes);

// A FLOAT or a DOUBLE, by its size.
double FloatingValue(Bytes bytes);
unsigned YearValue(Bytes bytes);

// Nothing if there is no such DECIMAL type.
std::optional<std::uint32_t> DecimalBytes(unsigned precision, unsigned scale);
void AppendDecimal(Bytes bytes, unsigned precision, unsigned scale, std::string& out);

// A date or a time of any kind, as MySQL prints it. A TIMESTAMP is given in UTC.
bool IsTemporal(ColumnType type);
void AppendTemporal(Bytes bytes, const ColumnInfo& column, std::string& out);
// The same from the 64-bit form that JSON documents hold, with six digits of fraction.
void AppendPackedDate(std::int64_t packed, std::string& out);
void AppendPackedDatetime(std::int64_t packed, std::string& out);
void AppendPackedTime(std::int64_t packed, std::string& out);

}  // namespace binrelay
