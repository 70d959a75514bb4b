#include "apply/dialect/phrase.h"

#include <algorithm>

#include "base/text.h"

namespace binrelay {
namespace {

std::string HintsIn(std::string_view gap) {
  std::string hints;
  for (std::size_t at = gap.find("/*T!"); at != std::string_view::npos;) {
    const std::size_t end = gap.find("*/", at);
    if (end == std::string_view::npos) break;
    hints.append(" ").append(gap.substr(at, end + 2 - at));
    at = gap.find("/*T!", end);
  }
  return hints;
}

std::size_t CountOf(std::string_view words) { return Split(words, ' ').size(); }

}  // namespace

Phrase::Phrase(const Statement& statement) : Phrase(statement.Lex(), statement.event.sql) {}

Phrase::Phrase(std::string_view sql) : Phrase(Tokens(sql, {}), sql) {}

Phrase::Phrase(Tokens tokens, std::string_view sql) {
  for (std::size_t last_end = SIZE_MAX; !tokens.AtEnd();) {
    const Token& token = tokens.Next();
    words_.push_back({token, std::string(sql.substr(token.begin, token.end - token.begin)),
                      token.begin != last_end,
                      HintsIn(sql.substr(token.end, tokens.Peek().begin - token.end))});
    last_end = token.end;
  }
}

const Token& Phrase::operator[](std::size_t at) const {
  return at < size() ? words_[at].token : end_;
}

bool Phrase::Has(std::size_t at, std::string_view words) const {
  return std::ranges::all_of(Split(words, ' '), [&](std::string_view word) {
    const Token& token = (*this)[at++];
    const bool is_bare = token.kind == Token::Kind::kWord || token.kind == Token::Kind::kSymbol;
    return is_bare && EqualsIgnoreCase(token.text, word);
  });
}

bool Phrase::HasOneOf(std::size_t at, std::initializer_list<std::string_view> choices) const {
  return std::ranges::any_of(choices, [&](std::string_view words) { return Has(at, words); });
}

// After a dot, even a reserved word is a name.
std::optional<std::size_t> Phrase::Find(std::string_view words, std::size_t from) const {
  for (std::size_t at = from; at < size(); at = After(at)) {
    if (!Has(at, words)) continue;
    const bool is_name = at > 0 && Has(at - 1, ".") && !words_[at].follows_space &&
                         words_[at].token.kind == Token::Kind::kWord;
    if (!is_name) return at;
  }
  return std::nullopt;
}

std::size_t Phrase::After(std::size_t at) const {
  int depth = 0;
  do {
    depth += (Has(at, "(") ? 1 : 0) - (Has(at, ")") ? 1 : 0);
  } while (++at < size() && depth > 0);
  return at;
}

Phrase Phrase::Slice(std::size_t begin, std::size_t end) const {
  Phrase slice;
  for (std::size_t at = begin; at < std::min(end, size()); ++at) slice.words_.push_back(words_[at]);
  return slice;
}

std::vector<Phrase> Phrase::SplitAtCommas() const {
  std::vector<Phrase> pieces;
  for (std::size_t begin = 0; begin < size();) {
    const std::size_t end = Find(",", begin).value_or(size());
    pieces.push_back(Slice(begin, end));
    begin = end + 1;
  }
  return pieces;
}

std::string Phrase::Text() const {
  std::string text;
  for (const Word& word : words_) {
    text.append(word.follows_space && !text.empty() ? " " : "").append(word.sql + word.hints);
  }
  return text;
}

Phrase Phrase::Take(std::size_t begin, std::size_t end) {
  Phrase taken = Slice(begin, end);
  if (taken.empty()) return taken;
  const auto first = words_.begin() + static_cast<std::ptrdiff_t>(begin);
  const auto next = words_.erase(first, first + static_cast<std::ptrdiff_t>(taken.size()));
  if (next != words_.end()) next->follows_space = true;
  return taken;
}

bool Phrase::Accept(std::string_view words) {
  return Has(0, words) && !Take(0, CountOf(words)).empty();
}

bool Phrase::Remove(std::string_view words, std::size_t from) {
  const std::optional<std::size_t> at = Find(words, from);
  return at && !Take(*at, *at + CountOf(words)).empty();
}

void Phrase::Insert(std::size_t at, const Phrase& other) {
  if (other.empty()) return;
  if (at < size()) words_[at].follows_space = true;
  const auto place = words_.begin() + static_cast<std::ptrdiff_t>(std::min(at, size()));
  words_.insert(place, other.words_.begin(), other.words_.end())->follows_space = true;
}

void Phrase::Respell(std::size_t at, const std::string& sql) {
  Word& word = words_.at(at);
  // A bare word must not run into its neighbours, where a quoted one could touch them.
  if (word.token.kind != Token::Kind::kWord) {
    word.follows_space = true;
    if (at + 1 < size()) words_[at + 1].follows_space = true;
  }
  word.sql = word.token.text = sql;
}

}  // namespace binrelay
