#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace binrelay {

// The CRC32 of binlog events, computed with the CPU's carry-less multiplication.
std::uint32_t Crc32(Bytes bytes);

// The 64-bit XXH3 that guards everything the store writes.
std::uint64_t Xxh3(Bytes bytes);

}  // namespace binrelay
