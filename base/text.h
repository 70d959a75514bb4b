#pragma once

// Small helpers for ASCII text.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace binrelay {

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
inline bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
inline char ToLower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

std::string ToLower(std::string_view text);
std::string ToUpper(std::string_view text);
bool EqualsIgnoreCase(std::string_view a, std::string_view b);
bool StartsWithIgnoreCase(std::string_view text, std::string_view prefix);
bool Contains(std::string_view text, std::string_view part);

std::string_view Trim(std::string_view text);
// Keeps empty pieces, so the result is never empty.
std::vector<std::string_view> Split(std::string_view text, char separator);
std::string Join(const std::vector<std::string>& pieces, std::string_view separator);

// Decimal digits only. Nothing if there is anything else, or the number does not fit.
std::optional<std::uint64_t> ParseUnsigned(std::string_view text);

std::string ToHex(std::string_view bytes);
std::optional<std::string> FromHex(std::string_view hex);

// Escapes control characters, so that a peer's text cannot forge log lines or steer a terminal.
std::string Printable(std::string_view text);

}  // namespace binrelay
