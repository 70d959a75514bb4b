#include "cli/config/toml_shape.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/config/limits.h"

namespace binrelay {
namespace {

// The length of the string with which `text` begins, including its quotes.
std::size_t TomlStringLength(std::string_view text) {
  const char quote = text.front();
  const bool is_multiline = text.starts_with(std::string(3, quote));
  const std::string closer(is_multiline ? 3 : 1, quote);
  for (std::size_t i = closer.size(); i < text.size(); ++i) {
    if (text[i] == '\\' && quote == '"') {
      ++i;
    } else if (text[i] == '\n' && !is_multiline) {
      return i;
    } else if (text.substr(i).starts_with(closer)) {
      // A multi-line string may end in quotes of its own.
      return is_multiline ? std::min(text.find_first_not_of(quote, i), text.size()) : i + 1;
    }
  }
  return text.size();
}

std::size_t TomlTokenLength(std::string_view text) {
  if (text.front() == '"' || text.front() == '\'') return TomlStringLength(text);
  return text.front() == '#' ? std::min(text.find('\n'), text.size()) : 1;
}

class TomlShape {
 public:
  // Takes the first character of each token.
  Status Add(char mark) {
    if (mark == '.') {
      ++dots_;
    } else if (mark == '\n' || mark == '=' || mark == ',') {
      dots_ = 0;
    }
    const bool opens = mark == '[' || mark == '{';
    if (mark == '=' || mark == ',' || mark == '.' || (opens && depth_ == 0)) ++items_;
    if (opens) ++depth_;
    if ((mark == ']' || mark == '}') && depth_ > 0) --depth_;
    return Check();
  }

 private:
  Status Check() const {
    if (dots_ >= kMaxConfigDepth) {
      return Status::Invalid(
          fmt::format("a key or heading may have at most {} dotted parts", kMaxConfigDepth));
    }
    if (depth_ > kMaxConfigDepth) {
      return Status::Invalid(
          fmt::format("lists and tables may be nested at most {} deep", kMaxConfigDepth));
    }
    if (items_ > kMaxConfigItems) {
      return Status::Invalid(fmt::format(
          "the file may have at most {} keys, headings and list items", kMaxConfigItems));
    }
    return Status::Ok();
  }

  std::size_t dots_ = 0;
  std::size_t depth_ = 0;
  std::size_t items_ = 0;
};

}  // namespace

Status CheckTomlShape(std::string_view text) {
  TomlShape shape;
  for (std::size_t at = 0; at < text.size(); at += TomlTokenLength(text.substr(at))) {
    const Status fits = shape.Add(text[at]);
    if (fits.ok()) continue;
    return fits.In(fmt::format("line {}", std::ranges::count(text.substr(0, at), '\n') + 1));
  }
  return Status::Ok();
}

}  // namespace binrelay
