#include "protocol/rows/charset.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>

namespace binrelay {
namespace {

struct CollationRun {
  std::uint16_t last_id;
  std::string_view charset;
};

// From information_schema of MySQL 8.4 and MariaDB 10.11, which agree where both have an id.
// clang-format off
constexpr auto kCollationRuns = std::to_array<CollationRun>({
    {1, "big5"}, {2, "latin2"}, {3, "dec8"}, {4, "cp850"}, {5, "latin1"}, {6, "hp8"}, {7, "koi8r"},
    {8, "latin1"}, {9, "latin2"}, {10, "swe7"}, {11, "ascii"}, {12, "ujis"}, {13, "sjis"},
    {14, "cp1251"}, {15, "latin1"}, {16, "hebrew"}, {18, "tis620"}, {19, "euckr"}, {20, "latin7"},
    {21, "latin2"}, {22, "koi8u"}, {23, "cp1251"}, {24, "gb2312"}, {25, "greek"}, {26, "cp1250"},
    {27, "latin2"}, {28, "gbk"}, {29, "cp1257"}, {30, "latin5"}, {31, "latin1"}, {32, "armscii8"},
    {33, "utf8mb3"}, {34, "cp1250"}, {35, "ucs2"}, {36, "cp866"}, {37, "keybcs2"}, {38, "macce"},
    {39, "macroman"}, {40, "cp852"}, {42, "latin7"}, {43, "macce"}, {44, "cp1250"}, {46, "utf8mb4"},
    {49, "latin1"}, {52, "cp1251"}, {53, "macroman"}, {55, "utf16"}, {56, "utf16le"},
    {57, "cp1256"}, {59, "cp1257"}, {61, "utf32"}, {62, "utf16le"}, {63, "binary"},
    {64, "armscii8"}, {65, "ascii"}, {66, "cp1250"}, {67, "cp1256"}, {68, "cp866"}, {69, "dec8"},
    {70, "greek"}, {71, "hebrew"}, {72, "hp8"}, {73, "keybcs2"}, {74, "koi8r"}, {75, "koi8u"},
    {76, "utf8mb3"}, {77, "latin2"}, {78, "latin5"}, {79, "latin7"}, {80, "cp850"}, {81, "cp852"},
    {82, "swe7"}, {83, "utf8mb3"}, {84, "big5"}, {85, "euckr"}, {86, "gb2312"}, {87, "gbk"},
    {88, "sjis"}, {89, "tis620"}, {90, "ucs2"}, {91, "ujis"}, {93, "geostd8"}, {94, "latin1"},
    {96, "cp932"}, {98, "eucjpms"}, {99, "cp1250"}, {124, "utf16"}, {159, "ucs2"}, {183, "utf32"},
    {223, "utf8mb3"}, {247, "utf8mb4"}, {250, "gb18030"}, {323, "utf8mb4"}, {578, "utf8mb3"},
    {610, "utf8mb4"}, {642, "ucs2"}, {674, "utf16"}, {738, "utf32"}, {2303, "utf8mb3"},
    {2559, "utf8mb4"}, {2815, "ucs2"}, {3071, "utf16"}, {3327, "utf32"},
});

// Where iconv has another name, or means something else by this one.
constexpr auto kIconvNames = std::to_array<std::pair<std::string_view, const char*>>({
    {"armscii8", "ARMSCII-8"}, {"dec8", "DEC-MCS"}, {"eucjpms", "EUC-JP-MS"}, {"euckr", "CP949"},
    {"geostd8", "GEORGIAN-PS"}, {"hp8", "HP-ROMAN8"}, {"macce", "MAC-CENTRALEUROPE"},
    {"macroman", "MACINTOSH"}, {"swe7", "SEN_850200_C"}, {"ucs2", "UCS-2BE"},
    {"utf16", "UTF-16BE"}, {"utf32", "UTF-32BE"},
});
// clang-format on

// MySQL's latin1 is Windows-1252, with that code page's five holes filled by control characters.
std::string Latin1ToUtf8(Bytes text) {
  constexpr std::u16string_view kFrom0x80 = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";
  std::string out;
  for (const char c : text) {
    const unsigned byte = static_cast<unsigned char>(c);
    AppendUtf8(byte - 0x80 < kFrom0x80.size() ? kFrom0x80[byte - 0x80] : byte, out);
  }
  return out;
}

Status NotText(std::string_view charset) {
  return Status::Protocol(fmt::format("the bytes are not text in the character set {}", charset));
}

Result<std::string> ConvertWithIconv(Bytes text, std::string_view charset) {
  const auto* const renamed =
      std::ranges::find(kIconvNames, charset, [](auto n) { return n.first; });
  const std::string name(renamed == kIconvNames.end() ? charset : renamed->second);
  iconv_t converter = iconv_open("UTF-8", name.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    return Status::NotFound(fmt::format(
        "this system cannot read the character set {}, because its iconv has no converter for it",
        charset));
  }
  std::string out(text.size() * 3, '\0');
  char* from = const_cast<char*>(text.data());
  char* to = out.data();
  std::size_t unread = text.size();
  std::size_t room = out.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) return NotText(charset);
  out.resize(out.size() - room);
  return out;
}

}  // namespace

std::string_view CharsetOfCollation(std::uint16_t id) {
  constexpr std::uint16_t kNoPad = 1024;  // MariaDB adds it to the id of the padded collation.
  if (id / kNoPad == 1) id -= kNoPad;
  const auto* const run = std::ranges::lower_bound(kCollationRuns, id, {}, &CollationRun::last_id);
  return id == 0 || run == kCollationRuns.end() ? "" : run->charset;
}

std::uint16_t AnyCollationOf(std::string_view charset) {
  const auto* const run = std::ranges::find(kCollationRuns, charset, &CollationRun::charset);
  return run == kCollationRuns.end() ? 0 : run->last_id;
}

bool IsWideCharset(std::string_view charset) {
  return charset == "ucs2" || charset.starts_with("utf16") || charset == "utf32";
}

bool HidesNextByte(std::string_view charset, char byte) {
  const auto code = static_cast<unsigned char>(byte);
  if (code <= 0x80 || code == 0xff) return false;
  if (charset == "sjis" || charset == "cp932")
    return code <= 0x9f || (code >= 0xe0 && code <= 0xfc);
  if (charset == "big5") return code >= 0xa1 && code <= 0xf9;
  return charset == "gbk" || charset == "gb18030" || charset == "euckr";
}

bool IsAscii(Bytes bytes) {
  std::uint64_t all = 0;
  for (; bytes.size() >= sizeof all; bytes.remove_prefix(sizeof all))
    all |= Load<std::uint64_t>(bytes.data());
  for (const char byte : bytes) all |= static_cast<unsigned char>(byte);
  return (all & 0x8080'8080'8080'8080) == 0;
}

// As MySQL sees it: surrogates pass.
bool IsValidUtf8(Bytes bytes) {
  if (IsAscii(bytes)) return true;
  constexpr auto kLowest = std::to_array<unsigned>({0, 0, 0x80, 0x800, 0x10000});
  for (ByteReader in(bytes); !in.empty();) {
    const std::uint8_t lead = in.U8();
    const auto length = static_cast<unsigned>(std::countl_one(lead));
    if (length == 0) continue;
    if (length == 1 || length > 4) return false;
    unsigned code = lead & (0x7fU >> length);
    for (unsigned i = 1; i < length; ++i) {
      const unsigned next = in.U8();
      if ((next & 0xc0) != 0x80) return false;
      code = code << 6 | (next & 0x3f);
    }
    if (code < kLowest[length] || code > 0x10ffff) return false;
  }
  return true;
}

void AppendUtf8(unsigned code, std::string& out) {
  ByteWriter writer(out);
  if (code < 0x80) {
    writer.U8(code);
  } else if (code < 0x800) {
    writer.U8(0xc0 | code >> 6).U8(0x80 | (code & 0x3f));
  } else {
    writer.U8(0xe0 | code >> 12).U8(0x80 | (code >> 6 & 0x3f)).U8(0x80 | (code & 0x3f));
  }
}

unsigned MaxBytesPerCharacter(std::string_view charset) {
  const auto is_among = [charset](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, charset) > 0;
  };
  if (is_among({"utf8mb4", "utf16", "utf16le", "utf32", "gb18030"})) return 4;
  if (is_among({"utf8mb3", "ujis", "eucjpms"})) return 3;
  return is_among({"ucs2", "big5", "gbk", "gb2312", "sjis", "cp932", "euckr"}) ? 2 : 1;
}

Result<std::string> ToUtf8(Bytes text, std::string_view charset) {
  if (IsUtf8Charset(charset) || charset == "binary") {
    if (!IsValidUtf8(text)) return NotText("utf8mb4");
    return std::string(text);
  }
  if (IsAscii(text) && !IsWideCharset(charset) && charset != "swe7") return std::string(text);
  if (charset == "latin1") return Latin1ToUtf8(text);
  return ConvertWithIconv(text, charset);
}

}  // namespace binrelay
