#include "tests/support/ddl/expander.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace binrelay::test {
namespace {

// The first of `stops` from `at` on that is in no brackets, or the end.
std::size_t FindOutsideBrackets(std::string_view text, std::size_t at, std::string_view stops) {
  for (int depth = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (depth == 0 && stops.find(c) != std::string_view::npos) return at;
    if (c == '^') ++at;
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
  }
  return text.size();
}

}  // namespace

Expander::Expander(std::string_view grammar, std::string features, Dice& dice, Words words)
    : features_(std::move(features)), dice_(dice), words_(std::move(words)) {
  std::string_view* body = nullptr;
  for (const std::string_view line : Split(grammar, '\n')) {
    if (line.empty() || line[0] == '#') continue;
    if (line[0] == ' ' && body != nullptr) {
      *body = {body->data(), line.data() + line.size()};
    } else {
      body = &(rules_[line.substr(0, line.find(':'))] = line.substr(line.find(':') + 1));
    }
  }
}

std::optional<std::string> Expander::Expand(std::string_view rule) {
  out_.clear();
  in_lower_case_ = dice_.OneIn(4);
  has_gaps_ = dice_.OneIn(6);
  return AppendNamed(rule) ? std::optional(std::string(Trim(out_))) : std::nullopt;
}

std::vector<std::string_view> Expander::Allowed(std::string_view choices) const {
  std::vector<std::string_view> allowed;
  for (std::size_t begin = 0; begin <= choices.size();) {
    const std::size_t end = FindOutsideBrackets(choices, begin, "|");
    std::string_view choice = Trim(choices.substr(begin, end - begin));
    begin = end + 1;
    const std::string_view needs =
        choice.starts_with('?') ? choice.substr(0, choice.find(' ')) : "";
    const auto has = [this](char c) { return c == '?' || features_.find(c) != std::string::npos; };
    if (std::ranges::all_of(needs, has)) allowed.push_back(Trim(choice.substr(needs.size())));
  }
  return allowed;
}

bool Expander::AppendChoice(std::string_view choices) {
  const std::vector<std::string_view> allowed = Allowed(choices);
  return allowed.empty() || AppendSequence(dice_.Pick(allowed));
}

bool Expander::AppendNamed(std::string_view name) {
  if (const auto rule = rules_.find(name); rule != rules_.end()) return AppendChoice(rule->second);
  const std::optional<std::string> word = words_(name);
  out_ += word.value_or("");
  return word.has_value();
}

bool Expander::AppendSequence(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at++];
    if (c == '{' || c == '[') {
      const std::size_t end = FindOutsideBrackets(text, at, "}]");
      if ((c == '{' || dice_.OneIn(3)) && !AppendChoice(text.substr(at, end - at))) return false;
      at = end + 1;
    } else if (c == '$') {
      const std::size_t begin = at;
      while (at < text.size() && (IsLetter(text[at]) || text[at] == '_')) ++at;
      if (!AppendNamed(text.substr(begin, at - begin))) return false;
    } else if (c == '^') {
      out_ += text[at++];
    } else if (!IsSpace(c)) {
      out_ += in_lower_case_ ? ToLower(c) : c;
    } else if (!out_.ends_with(' ')) {
      out_ += ' ';
      if (!has_gaps_ || !dice_.OneIn(5)) continue;
      has_gaps_ = false;
      AppendNamed("gap");
      has_gaps_ = true;
    }
  }
  return true;
}

}  // namespace binrelay::test
