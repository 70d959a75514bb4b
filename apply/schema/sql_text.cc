#include "apply/schema/sql_text.h"

#include <algorithm>

namespace binrelay {

std::string QuoteName(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + "`";
}

std::string QuoteName(const TableName& name) {
  return QuoteName(name.schema) + (name.table.empty() ? "" : "." + QuoteName(name.table));
}

// A quote is doubled rather than escaped, so that no sql_mode lets the text end the literal.
void AppendQuoted(Bytes text, std::string& out) {
  const auto is_special = [](char c) { return c == '\'' || c == '\\' || c == '\0'; };
  // Growing later would copy a huge value, and room that is not used takes no memory.
  constexpr std::size_t kHuge = std::size_t{4} << 20;
  if (text.size() >= kHuge) out.reserve(out.size() + 2 * text.size() + kHuge);
  out += '\'';
  // Most text has none, which the C library sees many bytes at a time.
  if (std::ranges::none_of(Bytes("'\\\0", 3),
                           [text](char c) { return text.find(c) != Bytes::npos; })) {
    out.append(text) += '\'';
    return;
  }
  for (auto at = text.begin();; ++at) {
    const auto special = std::find_if(at, text.end(), is_special);
    out.append(at, special);
    if (special == text.end()) break;
    out += *special == '\'' ? "''" : *special == '\\' ? "\\\\" : "\\0";
    at = special;
  }
  out += '\'';
}

std::string Quoted(Bytes text) {
  std::string quoted;
  AppendQuoted(text, quoted);
  return quoted;
}

}  // namespace binrelay
