#pragma once

// Turns a grammar into random text. A rule is `name: a | b`, and goes on in lines that are
// indented.
//
//   {a|b}   one of them                 [a]    a, one time in three
//   $name   a rule, or a built-in word  ^c     the character c as it is
//   ?AB a   a choice only with both the features A and B

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace binrelay::test {

// Raw draws, which are the same with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::size_t Below(std::size_t limit) { return engine_() % limit; }
  bool OneIn(std::size_t odds) { return Below(odds) == 0; }
  template <class Range>
  const auto& Pick(const Range& choices) {
    return choices[Below(std::size(choices))];
  }

 private:
  std::mt19937_64 engine_;
};

class Expander {
 public:
  // Gives a built-in word, or nothing if none fits.
  using Words = std::function<std::optional<std::string>(std::string_view name)>;

  // `grammar` and `dice` must outlive it. `features` has a letter for each.
  Expander(std::string_view grammar, std::string features, Dice& dice, Words words);

  // Nothing if it came to a word that does not fit. Keywords vary in case, and the rule `gap`
  // stands for some of the spaces.
  std::optional<std::string> Expand(std::string_view rule);

 private:
  bool AppendChoice(std::string_view choices);
  bool AppendSequence(std::string_view text);
  bool AppendNamed(std::string_view name);
  std::vector<std::string_view> Allowed(std::string_view choices) const;

  std::map<std::string_view, std::string_view> rules_;
  std::string features_;
  Dice& dice_;
  Words words_;
  std::string out_;
  bool in_lower_case_ = false;
  bool has_gaps_ = false;
};

}  // namespace binrelay::test
