#include "base/bytes.h"

namespace binrelay {
namespace {

constexpr std::uint8_t kLenencOneByteLimit = 0xfb;
constexpr std::uint8_t kLenencTwoBytes = 0xfc;
constexpr std::uint8_t kLenencThreeBytes = 0xfd;
constexpr std::uint8_t kLenencEightBytes = 0xfe;

}  // namespace

std::uint64_t ByteReader::Lenenc() {
  const std::uint8_t first = U8();
  if (first < kLenencOneByteLimit) return first;
  if (first == kLenencTwoBytes) return Fixed(2);
  if (first == kLenencThreeBytes) return Fixed(3);
  if (first == kLenencEightBytes) return Fixed(8);
  Fail();
  return 0;
}

Bytes ByteReader::CString() {
  const std::size_t end = rest_.find('\0');
  if (end == Bytes::npos) return Rest();
  const Bytes text = Take(end);
  Skip(1);
  return text;
}

ByteWriter& ByteWriter::Lenenc(std::uint64_t value) {
  if (value < kLenencOneByteLimit) return U8(value);
  if (value < (1U << 16)) return U8(kLenencTwoBytes).Fixed(value, 2);
  if (value < (1U << 24)) return U8(kLenencThreeBytes).Fixed(value, 3);
  return U8(kLenencEightBytes).Fixed(value, 8);
}

}  // namespace binrelay
