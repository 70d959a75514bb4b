#include "protocol/rows/inflate.h"

#define ZLIB_CONST
#include <zlib.h>

#include "protocol/rows/values.h"

namespace binrelay {

// One byte, which is 0 if the rest is stored as it is; the plain length; the deflated bytes.
Result<std::string> Inflate(Bytes packed) {
  constexpr unsigned kMethodMask = 0xf0, kZlibMethod = 0x80, kIsBare = 0x08, kLengthMask = 0x07;
  constexpr std::uint64_t kHighestRatio = 1032;  // Of the deflate format.
  ByteReader in(packed);
  const unsigned header = in.U8();
  if (header == 0) return std::string(in.Rest());

  const std::uint64_t size = BigEndian(in.Take(header & kLengthMask));
  const Bytes deflated = in.Rest();
  const auto malformed = [] { return Status::Protocol("malformed compressed data"); };
  if (!in.ok() || (header & kMethodMask) != kZlibMethod || size > deflated.size() * kHighestRatio ||
      size > UINT32_MAX) {
    return malformed();
  }

  std::string plain(size, '\0');
  z_stream stream{.next_in = Unsigned(deflated),
                  .avail_in = static_cast<uInt>(deflated.size()),
                  .next_out = UnsignedBuffer(plain),
                  .avail_out = static_cast<uInt>(size)};
  if (inflateInit2(&stream, (header & kIsBare) != 0 ? -MAX_WBITS : MAX_WBITS) != Z_OK) {
    return malformed();
  }
  const bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
  inflateEnd(&stream);
  if (!is_whole) return malformed();
  return plain;
}

}  // namespace binrelay
