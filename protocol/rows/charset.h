#pragma once

// The character sets of MySQL and MariaDB, by their names there. UTF-8 is utf8mb3 or utf8mb4.

#include <string>

#include "base/bytes.h"
#include "base/status.h"

namespace binrelay {

// Empty for an unknown collation.
std::string_view CharsetOfCollation(std::uint16_t id);
// 0 for an unknown character set.
std::uint16_t AnyCollationOf(std::string_view charset);

inline bool IsUtf8Charset(std::string_view charset) { return charset.starts_with("utf8"); }
// Whether text of bytes below 128 is known to be ASCII. In swe7, for one, it is not.
inline bool ExtendsAscii(std::string_view charset) {
  return IsUtf8Charset(charset) || charset == "latin1" || charset == "ascii";
}
// Whether even ASCII characters take more than a byte.
bool IsWideCharset(std::string_view charset);
// Whether `byte` starts a character whose next byte may look like ASCII, a quote included.
bool HidesNextByte(std::string_view charset, char byte);

unsigned MaxBytesPerCharacter(std::string_view charset);

// For a code point below 65,536.
void AppendUtf8(unsigned code, std::string& out);

bool IsAscii(Bytes bytes);
bool IsValidUtf8(Bytes bytes);

// Fails on bytes that mean nothing in `charset`, and for the few that the C library lacks.
Result<std::string> ToUtf8(Bytes text, std::string_view charset);

}  // namespace binrelay
