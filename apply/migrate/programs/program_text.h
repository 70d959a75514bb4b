#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "apply/migrate/programs/program.h"
#include "apply/schema/names.h"

namespace binrelay {

// A program's body as tokens, with changes that leave the rest of its text as it is.
class ProgramText {
 public:
  ProgramText(const Program& program, schema::ServerVersion server)
      : body_(program.body), tokens_(program.Lex(body_, server)) {}

  std::size_t size() const { return tokens_.size(); }
  const Token& operator[](std::size_t at) const { return tokens_[at]; }

  // These two are false outside the text, so `at - 1` needs no check.
  // Whether it is one of these keywords or symbols, which have spaces between them.
  bool Is(std::size_t at, std::string_view words) const {
    return (IsOfKind(at, Token::Kind::kWord) || IsOfKind(at, Token::Kind::kSymbol)) &&
           schema::IsAmong(tokens_[at].text, words);
  }
  bool IsOfKind(std::size_t at, Token::Kind kind) const {
    return at < size() && tokens_[at].kind == kind;
  }
  bool IsName(std::size_t at) const {
    return IsOfKind(at, Token::Kind::kWord) || IsOfKind(at, Token::Kind::kQuotedName);
  }

  void Replace(std::size_t at, std::string text) { replacements_[at] = std::move(text); }
  void Append(std::size_t at, const std::string& text) { Replace(at, Spelling(at) + text); }

  std::string Edited() const {
    std::string text;
    std::size_t copied = 0;
    for (const auto& [at, replacement] : replacements_) {
      text.append(body_, copied, tokens_[at].begin - copied).append(replacement);
      copied = tokens_[at].end;
    }
    return text.append(body_, copied);
  }

 private:
  std::string Spelling(std::size_t at) const {
    return body_.substr(tokens_[at].begin, tokens_[at].end - tokens_[at].begin);
  }

  std::string body_;
  std::vector<Token> tokens_;
  std::map<std::size_t, std::string> replacements_;
};

}  // namespace binrelay
