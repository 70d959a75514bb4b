#pragma once

#include "base/bytes.h"

namespace binrelay {

// A borrowed run of bits, lowest first.
class Bitmap {
 public:
  Bitmap() = default;
  static Bitmap Take(ByteReader& in, std::size_t bits) { return Bitmap(in.Take((bits + 7) / 8)); }

  // False past the end.
  bool operator[](std::size_t bit) const {
    return bit / 8 < bytes_.size() && (bytes_[bit / 8] >> (bit % 8) & 1) != 0;
  }

 private:
  explicit Bitmap(Bytes bytes) : bytes_(bytes) {}

  Bytes bytes_;
};

}  // namespace binrelay
