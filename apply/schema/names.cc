#include "apply/schema/names.h"

#include <clocale>
#include <cwctype>

#include "base/bytes.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay::schema {
namespace {

std::wint_t LowerLetter(std::wint_t code) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return unicode == nullptr ? code : towlower_l(code, unicode);
}

}  // namespace

// A server's names have no character of more than three bytes.
std::string FoldCase(std::string_view name) {
  if (IsAscii(name) || !IsValidUtf8(name)) return ToLower(name);
  std::string folded;
  for (ByteReader in(name); !in.empty();) {
    const std::uint8_t lead = in.U8();
    if (lead < 0xc0 || lead >= 0xf0) {
      folded += ToLower(static_cast<char>(lead));
      continue;
    }
    std::wint_t code = lead & (lead < 0xe0 ? 0x1fU : 0x0fU);
    for (int more = lead < 0xe0 ? 1 : 2; more > 0; --more) code = code << 6 | (in.U8() & 0x3fU);
    AppendUtf8(LowerLetter(code), folded);
  }
  return folded;
}

TableName FoldCase(const TableName& name) { return {FoldCase(name.schema), FoldCase(name.table)}; }

bool SameName(std::string_view a, std::string_view b) {
  return EqualsIgnoreCase(a, b) || (!IsAscii(a) && !IsAscii(b) && FoldCase(a) == FoldCase(b));
}

bool IsAmong(std::string_view word, std::string_view words) {
  for (std::size_t begin = 0; begin < words.size();) {
    const std::size_t end = std::min(words.find(' ', begin), words.size());
    if (EqualsIgnoreCase(words.substr(begin, end - begin), word)) return true;
    begin = end + 1;
  }
  return false;
}

}  // namespace binrelay::schema
