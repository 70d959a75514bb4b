#include "base/checksum.h"

#include <isa-l/crc.h>
#include <xxhash.h>
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>  // The same functions, with the widest vectors that the processor has.
#endif

namespace binrelay {

std::uint32_t Crc32(Bytes bytes) { return crc32_gzip_refl(0, Unsigned(bytes), bytes.size()); }

std::uint64_t Xxh3(Bytes bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace binrelay
