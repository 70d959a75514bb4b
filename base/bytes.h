#pragma once

// Reading and writing little-endian binary data. Bytes are held in std::string and borrowed as
// std::string_view throughout the project.

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace binrelay {

static_assert(std::endian::native == std::endian::little, "binrelay needs a little-endian CPU");

using Bytes = std::string_view;

template <class T>
T Load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void Overwrite(char* at, T value) {
  std::memcpy(at, &value, sizeof value);
}

// For C libraries, which take bytes as unsigned char.
inline const unsigned char* Unsigned(Bytes bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
inline unsigned char* UnsignedBuffer(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

// Maps small numbers of either sign, in two's complement, to small unsigned ones and back.
constexpr std::uint64_t ZigZag(std::uint64_t n) { return (n << 1) ^ (0 - (n >> 63)); }
constexpr std::uint64_t UnZigZag(std::uint64_t n) { return (n >> 1) ^ (0 - (n & 1)); }

// Reads untrusted bytes. A read past the end returns zero or nothing and clears ok() for good, so
// a parser reads all its fields and checks once.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  bool empty() const { return rest_.empty(); }
  // Whether the input was well-formed and has been read to its end.
  bool finished() const { return ok_ && empty(); }
  std::size_t remaining() const { return rest_.size(); }
  void Fail() {
    ok_ = false;
    rest_ = rest_.substr(0, 0);
  }

  Bytes Take(std::uint64_t count) {
    if (count > rest_.size()) {
      Fail();
      return rest_;
    }
    const Bytes taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }
  void Skip(std::uint64_t count) { Take(count); }
  Bytes Rest() { return Take(rest_.size()); }

  // An integer of `width` bytes, at most eight.
  std::uint64_t Fixed(std::size_t width) {
    std::uint64_t value = 0;
    const Bytes taken = Take(width);
    if (ok_ && width > 0) std::memcpy(&value, taken.data(), width);
    return value;
  }
  std::uint8_t U8() { return static_cast<std::uint8_t>(Fixed(1)); }
  std::uint16_t U16() { return static_cast<std::uint16_t>(Fixed(2)); }
  std::uint32_t U32() { return static_cast<std::uint32_t>(Fixed(4)); }
  std::uint64_t U64() { return Fixed(8); }

  // Seven bits to a byte, lowest first: the integer of our own formats.
  std::uint64_t Varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = U8();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    Fail();
    return 0;
  }
  Bytes VarBytes() { return Take(Varint()); }

  // MySQL's length-encoded integer and string.
  std::uint64_t Lenenc();
  Bytes LenencBytes() { return Take(Lenenc()); }
  // Text up to a NUL, which is consumed, or up to the end.
  Bytes CString();

 private:
  Bytes rest_;
  bool ok_ = true;
};

// Appends to a string, in the encodings that ByteReader reads.
class ByteWriter {
 public:
  explicit ByteWriter(std::string& out) : out_(out) {}

  ByteWriter& Raw(Bytes bytes) {
    out_.append(bytes);
    return *this;
  }
  ByteWriter& Zeros(std::size_t count) {
    out_.append(count, '\0');
    return *this;
  }
  ByteWriter& Fixed(std::uint64_t value, std::size_t width) {
    return Raw({reinterpret_cast<const char*>(&value), width});
  }
  ByteWriter& U8(std::uint64_t value) {
    out_.push_back(static_cast<char>(value));
    return *this;
  }
  ByteWriter& U16(std::uint64_t value) { return Fixed(value, 2); }
  ByteWriter& U32(std::uint64_t value) { return Fixed(value, 4); }
  ByteWriter& U64(std::uint64_t value) { return Fixed(value, 8); }
  ByteWriter& Varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) U8(value | 0x80);
    return U8(value);
  }
  ByteWriter& VarBytes(Bytes bytes) { return Varint(bytes.size()).Raw(bytes); }
  ByteWriter& Lenenc(std::uint64_t value);
  ByteWriter& LenencBytes(Bytes bytes) { return Lenenc(bytes.size()).Raw(bytes); }
  ByteWriter& CString(Bytes text) { return Raw(text).U8(0); }

 private:
  std::string& out_;
};

}  // namespace binrelay
