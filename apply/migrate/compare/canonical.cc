#include "apply/migrate/compare/canonical.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "base/text.h"

namespace binrelay {
namespace {

template <typename Number>
std::optional<Number> ParseWholeText(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// `digits` has no zero at either end. `point` is how many of them come before the decimal point.
std::string WithDecimalPoint(std::string digits, std::int64_t point) {
  constexpr std::int64_t kMostZeros = 20;
  const std::int64_t size = std::ssize(digits);
  if (point < -kMostZeros || point > size + kMostZeros) {
    if (size > 1) digits.insert(1, ".");
    return fmt::format("{}e{}", digits, point - 1);
  }
  if (point <= 0) return "0." + std::string(static_cast<std::size_t>(-point), '0') + digits;
  if (point >= size) return digits.append(static_cast<std::size_t>(point - size), '0');
  return digits.insert(static_cast<std::size_t>(point), ".");
}

// A binary string in a document prints as base64 behind the number of its type. TiDB has another
// number for VARBINARY, and MySQL breaks the lines.
void UnifyBinaryInJson(std::string& text) {
  constexpr std::string_view kOfTidb = "base64:type253:";
  if (!text.starts_with("base64:type")) return;
  if (text.starts_with(kOfTidb)) text.replace(0, kOfTidb.size(), "base64:type15:");
  std::erase(text, '\n');
}

// It takes the parser's events, since a parsed document has rounded its numbers to doubles.
class CanonicalJsonWriter final : public nlohmann::json::json_sax_t {
 public:
  std::string Take() { return std::move(open_.front().members.front().second); }

  bool null() override { return Add("null"); }
  bool boolean(bool value) override { return Add(value ? "true" : "false"); }
  bool number_integer(std::int64_t value) override { return Add(std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) override { return Add(std::to_string(value)); }
  bool number_float(double /*rounded*/, const std::string& text) override {
    return Add(CanonicalNumber(text));
  }
  bool string(std::string& text) override {
    UnifyBinaryInJson(text);
    return Add(nlohmann::json(std::move(text)).dump());
  }
  bool key(std::string& name) override {
    open_.back().key = nlohmann::json(std::move(name)).dump() + ": ";
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return Open(); }
  bool start_array(std::size_t /*size*/) override { return Open(); }
  bool end_object() override {
    std::ranges::sort(open_.back().members);
    return Close('{', '}');
  }
  bool end_array() override { return Close('[', ']'); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  using Member = std::pair<std::string, std::string>;  // In an array, the key is empty.
  struct Container {
    std::vector<Member> members;
    std::string key;  // Of the member that is being read.
  };

  bool Add(std::string value) {
    open_.back().members.emplace_back(std::exchange(open_.back().key, {}), std::move(value));
    return true;
  }

  bool Open() {
    constexpr std::size_t kDeepest = 200;  // Twice what a server stores.
    open_.emplace_back();
    return open_.size() < kDeepest;
  }

  bool Close(char start, char end) {
    std::string text(1, start);
    for (const auto& [name, value] : open_.back().members) {
      text.append(text.size() > 1 ? ", " : "").append(name).append(value);
    }
    open_.pop_back();
    return Add(std::move(text += end));
  }

  std::vector<Container> open_ = std::vector<Container>(1);
};

std::optional<std::vector<float>> ParseVectorText(std::string_view text) {
  if (!text.starts_with('[') || !text.ends_with(']')) return std::nullopt;
  std::vector<float> numbers;
  for (const std::string_view piece : Split(text.substr(1, text.size() - 2), ',')) {
    const std::optional<float> number = ParseWholeText<float>(Trim(piece));
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

std::string CanonicalNumber(std::string_view text) {
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  const std::size_t end = std::min(text.find_first_of("eE"), text.size());
  std::string_view power = end == text.size() ? "0" : text.substr(end + 1);
  if (power.starts_with('+')) power.remove_prefix(1);
  const std::optional<std::int32_t> exponent = ParseWholeText<std::int32_t>(power);
  std::string digits(text.substr(sign, end - sign));
  const std::size_t whole = std::min(digits.find('.'), digits.size());
  digits.erase(whole, 1);
  if (!exponent || digits.empty() || !std::ranges::all_of(digits, IsDigit))
    return std::string(text);
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return "0";
  const std::int64_t point =
      static_cast<std::int64_t>(whole) - static_cast<std::int64_t>(first) + *exponent;
  return std::string(sign, '-') +
         WithDecimalPoint(digits.substr(first, digits.find_last_not_of('0') - first + 1), point);
}

std::string CanonicalDouble(std::string_view text) {
  const std::optional<double> number = ParseWholeText<double>(text);
  return number ? CanonicalNumber(fmt::format("{}", *number)) : CanonicalNumber(text);
}

std::string CanonicalJson(std::string_view text) {
  CanonicalJsonWriter writer;
  // The parser would take a zero byte for the end.
  const bool is_json =
      text.find('\0') == std::string_view::npos && nlohmann::json::sax_parse(text, &writer);
  return is_json ? writer.Take() : std::string(text);
}

std::string CanonicalSet(std::string_view text) {
  std::vector<std::string_view> members = Split(text, ',');
  std::ranges::sort(members);
  return Join(std::vector<std::string>(members.begin(), members.end()), ",");
}

std::string CanonicalVector(std::string_view value) {
  std::optional<std::vector<float>> numbers = ParseVectorText(value);
  if (!numbers) {
    if (value.empty() || value.size() % sizeof(float) != 0) return std::string(value);
    std::memcpy(numbers.emplace(value.size() / sizeof(float)).data(), value.data(), value.size());
  }
  std::vector<std::string> texts;
  for (const float number : *numbers) texts.push_back(CanonicalNumber(fmt::format("{}", number)));
  return "[" + Join(texts, ",") + "]";
}

}  // namespace binrelay
