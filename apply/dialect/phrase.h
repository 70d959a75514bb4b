#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/schema/statement.h"

namespace binrelay {

// A run of SQL tokens that can be cut up and rearranged. It has no comments but TiDB's own
// /*T! ... */, since TiDB and the source disagree on which of the others are code.
class Phrase {
 public:
  static constexpr std::size_t kRest = SIZE_MAX;

  Phrase() = default;
  explicit Phrase(const Statement& statement);
  // For SQL of our own.
  explicit Phrase(std::string_view sql);

  std::size_t size() const { return words_.size(); }
  bool empty() const { return words_.empty(); }
  // Past the end there are tokens of Kind::kEnd.
  const Token& operator[](std::size_t at) const;

  // Whether the keywords or symbols in `words`, such as "NOT NULL", start at `at`.
  bool Has(std::size_t at, std::string_view words) const;
  bool HasOneOf(std::size_t at, std::initializer_list<std::string_view> choices) const;
  // The first such place outside brackets.
  std::optional<std::size_t> Find(std::string_view words, std::size_t from = 0) const;
  // The place after a token, or after the whole of the brackets that it opens.
  std::size_t After(std::size_t at) const;

  Phrase Slice(std::size_t begin, std::size_t end = kRest) const;
  std::vector<Phrase> SplitAtCommas() const;
  std::string Text() const;

  // Removes tokens, and returns them.
  Phrase Take(std::size_t begin, std::size_t end = kRest);
  // Removes `words` if it starts with them.
  bool Accept(std::string_view words);
  // Removes the first `words` outside brackets, if there are any.
  bool Remove(std::string_view words, std::size_t from = 0);
  void Insert(std::size_t at, const Phrase& other);
  void Insert(std::size_t at, std::string_view sql) { Insert(at, Phrase(sql)); }
  void Append(std::string_view sql) { Insert(size(), sql); }
  // Gives one token another spelling.
  void Respell(std::size_t at, const std::string& sql);

 private:
  struct Word {
    Token token;
    std::string sql;
    bool follows_space = true;
    std::string hints;  // TiDB's comments after it.
  };

  Phrase(Tokens tokens, std::string_view sql);

  std::vector<Word> words_;
  Token end_;
};

}  // namespace binrelay
