#include "protocol/sql/lexer.h"

#include <algorithm>

#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

using Kind = Token::Kind;

bool IsNameChar(char c) {
  return IsLetter(c) || IsDigit(c) || c == '_' || c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

bool IsQuote(char c) { return c == '\'' || c == '"' || c == '`'; }

bool IsSemicolon(const Token& token) { return token.kind == Kind::kSymbol && token.text == ";"; }

std::string Unescape(char c) {
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr std::string_view kMeanings("\0\b\n\r\t\x1a", 6);
  if (c == '%' || c == '_') return {'\\', c};  // Left for LIKE.
  const std::size_t at = kLetters.find(c);
  return {at == std::string_view::npos ? c : kMeanings[at]};
}

class Lexer {
 public:
  Lexer(std::string_view sql, const SqlDialect& dialect) : sql_(sql), dialect_(dialect) {}

  Token Next() {
    const bool readable = SkipSpaceAndComments();
    Token token{.begin = at_};
    token.kind = readable ? Scan(token.text) : Kind::kUnreadable;
    token.end = at_;
    return token;
  }

 private:
  char Peek(std::size_t ahead = 0) const {
    return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0';
  }
  bool QuotesName(char quote) const {
    return quote == '`' || (quote == '"' && dialect_.ansi_quotes);
  }

  bool HidesNext(std::size_t at) const {
    return at + 1 < sql_.size() && static_cast<unsigned char>(sql_[at + 1]) >= '@' &&
           HidesNextByte(dialect_.charset, sql_[at]);
  }

  bool Accept(std::string_view text) {
    if (!sql_.substr(at_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }
  template <class Predicate>
  std::string_view TakeWhile(Predicate belongs) {
    const std::size_t begin = at_;
    while (at_ < sql_.size() && belongs(sql_[at_])) at_ += HidesNext(at_) ? 2U : 1U;
    return sql_.substr(begin, at_ - begin);
  }

  bool SkipSpaceAndComments() {
    while (true) {
      TakeWhile(IsSpace);
      const bool is_dashes =
          Peek() == '-' && Peek(1) == '-' && static_cast<unsigned char>(Peek(2)) <= ' ';
      if (Peek() == '#' || is_dashes) {
        TakeWhile([](char c) { return c != '\n'; });
      } else if (in_code_comment_ && Accept("*/")) {
        in_code_comment_ = false;
      } else if (!Accept("/*")) {
        return true;
      } else if (!EnterComment()) {
        return false;
      }
    }
  }

  // After "/*": skips the comment, unless it is code for this server. False if it never ends.
  bool EnterComment() {
    const bool is_for_mariadb = dialect_.is_mariadb && Accept("M!");
    if (!is_for_mariadb && !Accept("!")) return SkipComment(false);
    const std::uint64_t version = TakeVersion();
    // MariaDB skips what is meant for MySQL 5.7 and later.
    const bool is_foreign =
        dialect_.is_mariadb && !is_for_mariadb && version >= 50700 && version <= 99999;
    if (version > dialect_.version || is_foreign) return SkipComment(true);
    in_code_comment_ = true;
    return true;
  }

  // Five or six digits. Fewer are code.
  std::uint64_t TakeVersion() {
    std::size_t digits = 0;
    while (digits < 6 && IsDigit(Peek(digits))) ++digits;
    if (digits < 5) return 0;
    at_ += digits;
    return *ParseUnsigned(sql_.substr(at_ - digits, digits));
  }

  // Only a versioned comment may hold other comments.
  bool SkipComment(bool is_versioned) {
    while (!Accept("*/")) {
      if (at_ == sql_.size()) return false;
      if (!is_versioned || !Accept("/*")) {
        ++at_;
      } else if (!SkipComment(false)) {
        return false;
      }
    }
    return true;
  }

  Kind Scan(std::string& text) {
    if (at_ == sql_.size()) return Kind::kEnd;
    if (IsQuote(Peek()))
      return ScanQuoted(text, QuotesName(Peek()) ? Kind::kQuotedName : Kind::kString);
    if (Accept("@@")) return ScanVariable(text, Kind::kSystemVariable);
    if (Accept("@")) return ScanVariable(text, Kind::kUserVariable);
    text = TakeWhile(IsNameChar);
    if (!text.empty()) return std::ranges::all_of(text, IsDigit) ? Kind::kNumber : Kind::kWord;
    for (const std::string_view pair : {":=", "<=", ">=", "<>", "!="}) {
      if (text.empty() && Accept(pair)) text = pair;
    }
    if (text.empty()) text = sql_[at_++];
    return Kind::kSymbol;
  }

  Kind ScanVariable(std::string& text, Kind kind) {
    text = TakeWhile([](char c) { return IsNameChar(c) || c == '.'; });
    if (IsQuote(Peek()) && (text.empty() || text.ends_with('.'))) kind = ScanQuoted(text, kind);
    text = ToLower(text);
    return kind;
  }

  Kind ScanQuoted(std::string& text, Kind kind) {
    const char quote = sql_[at_++];
    while (at_ < sql_.size()) {
      const char c = sql_[at_++];
      if (c == quote && Peek() != quote) return kind;
      if (c == quote) {
        text += sql_[at_++];
      } else if (HidesNext(at_ - 1)) {
        text += {c, sql_[at_++]};
      } else if (c == '\\' && !QuotesName(quote) && dialect_.backslash_escapes &&
                 at_ < sql_.size()) {
        text += Unescape(sql_[at_++]);
      } else {
        text += c;
      }
    }
    return Kind::kUnreadable;
  }

  std::string_view sql_;
  SqlDialect dialect_;
  std::size_t at_ = 0;
  bool in_code_comment_ = false;
};

}  // namespace

Tokens::Tokens(std::string_view sql, const SqlDialect& dialect, std::size_t limit) : sql_(sql) {
  Lexer lexer(sql, dialect);
  for (Token token = lexer.Next(); token.kind != Kind::kEnd; token = lexer.Next()) {
    // A run of semicolons is one, so that AtEnd() never looks far.
    if (!tokens_.empty() && IsSemicolon(token) && IsSemicolon(tokens_.back())) continue;
    if (tokens_.size() == limit) token.kind = Kind::kUnreadable;
    tokens_.push_back(std::move(token));
    if (tokens_.back().kind == Kind::kUnreadable) break;
  }
  tokens_.push_back({.begin = sql.size(), .end = sql.size()});
}

const Token& Tokens::Peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& Tokens::Next() {
  const Token& token = Peek();
  if (token.kind != Kind::kEnd) ++next_;
  return token;
}

bool Tokens::AtEnd() const { return Peek(IsSemicolon(Peek()) ? 1 : 0).kind == Kind::kEnd; }

std::size_t Tokens::Match(std::string_view phrase) const {
  for (std::size_t count = 0;; ++count) {
    const Token& token = Peek(count);
    const std::size_t size = token.text.size();
    const bool is_bare = token.kind == Kind::kWord || token.kind == Kind::kSymbol;
    const bool ends_alike = size == phrase.size() || (size < phrase.size() && phrase[size] == ' ');
    if (!is_bare || !ends_alike || !EqualsIgnoreCase(token.text, phrase.substr(0, size))) return 0;
    if (size == phrase.size()) return count + 1;
    phrase.remove_prefix(size + 1);
  }
}

bool Tokens::Accept(std::string_view phrase) {
  const std::size_t count = Match(phrase);
  next_ += count;
  return count > 0;
}

std::optional<std::string> Tokens::AcceptName() {
  const Kind kind = Peek().kind;
  if (kind != Kind::kWord && kind != Kind::kQuotedName && kind != Kind::kString)
    return std::nullopt;
  return Next().text;
}

std::optional<std::uint64_t> Tokens::AcceptNumber() {
  if (Peek().kind != Kind::kNumber) return std::nullopt;
  return ParseUnsigned(Next().text);
}

std::string_view Tokens::TextSince(std::size_t mark) const {
  if (mark >= next_) return "";
  return sql_.substr(tokens_[mark].begin, tokens_[next_ - 1].end - tokens_[mark].begin);
}

}  // namespace binrelay
