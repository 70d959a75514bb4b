#include "apply/schema/bytes_literal.h"

#include <bitset>

#include "base/text.h"

namespace binrelay::schema {
namespace {

std::optional<std::string> FromBits(std::string bits) {
  if (bits.find_first_not_of("01") != std::string::npos) return std::nullopt;
  bits.insert(0, (8 - bits.size() % 8) % 8, '0');
  std::string bytes;
  for (std::size_t at = 0; at < bits.size(); at += 8) {
    bytes += static_cast<char>(std::bitset<8>(bits, at, 8).to_ulong());
  }
  return bytes;
}

std::optional<std::string> FromDigits(char base, std::string_view digits) {
  if (base == 'b') return FromBits(std::string(digits));
  if (base != 'x') return std::nullopt;
  return digits.size() % 2 == 0 ? FromHex(digits) : FromHex("0" + std::string(digits));
}

}  // namespace

std::optional<std::string> BytesOfLiteral(std::string_view sql) {
  if (sql.size() < 3) return std::nullopt;
  if (sql[0] == '0') return FromDigits(sql[1], sql.substr(2));
  if (sql[1] != '\'' || sql.back() != '\'') return std::nullopt;
  return FromDigits(ToLower(sql[0]), sql.substr(2, sql.size() - 3));
}

std::optional<std::string> TakeBytesLiteral(std::span<const Term> terms, std::size_t& at) {
  const Term& first = terms[at];
  if (first.kind == Term::Kind::kString || first.kind == Term::Kind::kName) return std::nullopt;
  const bool has_digits = at + 1 < terms.size() && terms[at + 1].kind == Term::Kind::kString;
  if (!first.Is("X B") || !has_digits) return BytesOfLiteral(first.text);
  std::optional<std::string> bytes = FromDigits(ToLower(first.text[0]), terms[at + 1].text);
  if (bytes) ++at;
  return bytes;
}

}  // namespace binrelay::schema
