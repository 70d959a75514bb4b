#include "apply/migrate/import/json_text_literal.h"

#include <array>
#include <charconv>

#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

bool StartsNumber(std::string_view token) { return IsDigit(token[0]) || token[0] == '-'; }

// Takes a string with its quotes, a number, a word or one other character off the front.
std::string_view TakeToken(std::string_view& text) {
  std::size_t end = 1;
  if (text[0] == '"') {
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2U : 1U;
    ++end;
  } else if (StartsNumber(text)) {
    end = text.find_first_not_of("0123456789+-.eE");
  } else if (IsLetter(text[0])) {
    end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 1);
  }
  const std::string_view token = text.substr(0, end);
  text.remove_prefix(token.size());
  return token;
}

// A double is printed with the fewest digits that give it back, and ".0" if it is whole.
bool IsDecimal(std::string_view number) {
  if (number.find_first_of("eE") != std::string_view::npos) return false;
  double value = 0;
  std::from_chars(number.data(), number.data() + number.size(), value);
  std::array<char, 400> digits{};
  std::string shortest(
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed).ptr);
  if (!Contains(shortest, ".")) shortest += ".0";
  return Contains(number, ".") ? shortest != number : number.size() > 20;
}

bool SurvivesParsing(std::string_view token) {
  constexpr std::size_t kExactLength = 16;  // Fifteen digits and a point.
  if (!StartsNumber(token)) return true;
  if (token.find_first_of(".eE") == std::string_view::npos) return !IsDecimal(token);
  return token.size() <= kExactLength && !Contains(token, "e") && !IsDecimal(token);
}

std::string AsSql(std::string_view token, bool is_key) {
  if (token == "{" || token == "[") return token == "{" ? "JSON_OBJECT(" : "JSON_ARRAY(";
  if (token == "}" || token == "]") return ")";
  if (token == "," || token == ":") return ",";
  if (IsSpace(token[0])) return "";
  if (is_key) return "JSON_UNQUOTE(" + Quoted(token) + ")";
  if (SurvivesParsing(token) || Contains(token, "--")) return "CAST(" + Quoted(token) + " AS JSON)";
  return std::string(token) + (IsDecimal(token) || Contains(token, "e") ? "" : "e0");
}

}  // namespace

Status AppendJsonFromText(std::string_view text, ValueTraits traits, std::string& out) {
  if (!IsValidUtf8(text)) return Status::Diverged("a JSON document is not UTF-8");
  bool survives = true;
  for (std::string_view rest = text; !rest.empty() && survives;) {
    survives = SurvivesParsing(TakeToken(rest));
  }
  if (survives || !traits.has_json_decimals) {
    AppendQuoted(text, out);
    return Status::Ok();
  }
  int depth = 0;
  out += "CAST(";
  for (std::string_view rest = text; !rest.empty() && depth >= 0;) {
    const std::string_view token = TakeToken(rest);
    depth += (token == "{" || token == "[" ? 1 : 0) - (token == "}" || token == "]" ? 1 : 0);
    out += AsSql(token, Trim(rest).starts_with(':'));
  }
  out += " AS JSON)";
  return depth == 0 ? Status::Ok() : Status::Diverged("a JSON document is malformed");
}

}  // namespace binrelay
