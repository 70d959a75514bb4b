#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace binrelay {

struct Token {
  enum class Kind {
    kWord,  // A keyword or a bare name.
    kQuotedName,
    kString,
    kNumber,
    kUserVariable,    // Without its @.
    kSystemVariable,  // Without its @@, but with any scope: "global.server_id".
    kSymbol,
    kUnreadable,  // An open quote or comment, or the rest of a very long statement.
    kEnd,
  };

  Kind kind = Kind::kEnd;
  std::string text;  // Without quotes and escapes.
  std::size_t begin = 0;
  std::size_t end = 0;
};

// What changes how a server reads a statement.
struct SqlDialect {
  unsigned version = 0;  // Decides which /*!80000 ... */ comments are code.
  bool is_mariadb = false;
  bool backslash_escapes = true;
  bool ansi_quotes = false;
  std::string_view charset;
};

// A statement's tokens, and a place among them.
class Tokens {
 public:
  // No statement that the relay answers has more tokens, and for the rest the start is enough.
  static constexpr std::size_t kUsualLimit = 4096;

  // `sql` must outlive it.
  Tokens(std::string_view sql, const SqlDialect& dialect, std::size_t limit = kUsualLimit);

  const Token& Peek(std::size_t ahead = 0) const;
  const Token& Next();
  // At the end, or at semicolons before it.
  bool AtEnd() const;

  // Takes the keywords or symbols in `phrase`, such as "BINARY LOG STATUS", if they all come next.
  bool Accept(std::string_view phrase);
  bool Sees(std::string_view phrase) const { return Match(phrase) > 0; }
  // Takes a name, quoted or not, or a string.
  std::optional<std::string> AcceptName();
  std::optional<std::uint64_t> AcceptNumber();

  std::size_t mark() const { return next_; }
  void Rewind(std::size_t mark) { next_ = mark; }
  // The statement's own text, from a mark to here.
  std::string_view TextSince(std::size_t mark) const;

 private:
  std::size_t Match(std::string_view phrase) const;

  std::string_view sql_;
  std::vector<Token> tokens_;  // The last is kEnd.
  std::size_t next_ = 0;
};

}  // namespace binrelay
