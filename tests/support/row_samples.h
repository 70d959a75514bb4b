#pragma once

// Bodies of row events that are written out byte by byte, to be damaged.

#include <string>

#include "base/bytes.h"

namespace binrelay::test {

// {"a": [1, "xy", true]} in MySQL's binary form.
inline std::string SampleJson() {
  std::string array;
  ByteWriter(array).U16(3).U16(16).U8(5).U16(1).U8(12).U16(13).U8(4).U16(1).VarBytes("xy");
  std::string document;
  ByteWriter out(document);
  out.U8(0).U16(1).U16(12 + array.size()).U16(11).U16(1).U8(2).U16(12).Raw("a").Raw(array);
  return document;
}

// s.t (INT UNSIGNED, VARCHAR(20), DECIMAL(4,2), TIME(3), ENUM, JSON), with its signedness and
// character set if `with_metadata`.
inline std::string SampleTableMap(bool with_metadata) {
  std::string body;
  ByteWriter out(body);
  out.Fixed(7, 6).U16(0).U8(1).CString("s").U8(1).CString("t");
  out.U8(6).U8(3).U8(15).U8(246).U8(19).U8(254).U8(245);
  out.U8(8).U16(20).U8(4).U8(2).U8(3).U8(247).U8(1).U8(4).U8(0x3f);
  if (with_metadata) out.U8(1).U8(1).U8(0x80).U8(2).U8(1).U8(8);
  return body;
}

// A Write_rows event of that table: (5, 'abc', 12.34, '00:00:00', 1, SampleJson()).
inline std::string SampleInsert() {
  std::string body;
  ByteWriter out(body);
  out.Fixed(7, 6).U16(1).U16(2).U8(6).U8(0x3f).U8(0);
  out.U32(5).U8(3).Raw("abc").U8(0x80 | 12).U8(34).U8(0x80).Zeros(4).U8(1);
  out.U32(SampleJson().size()).Raw(SampleJson());
  return body;
}

}  // namespace binrelay::test
