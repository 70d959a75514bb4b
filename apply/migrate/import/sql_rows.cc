#include "apply/migrate/import/dump_rows.h"
#include "base/text.h"
#include "protocol/sql/lexer.h"

namespace binrelay {
namespace {

using Kind = Datum::Kind;
constexpr int kEnd = InputFile::kEnd;

bool IsQuote(int byte) { return byte == '\'' || byte == '"'; }

bool IsWordByte(int byte) {
  const auto c = static_cast<char>(byte);
  return byte != kEnd && (IsLetter(c) || IsDigit(c) || Contains("_$.+-", {&c, 1}) || byte >= 0x80);
}

// Only the values are kept, so nothing else in a file can ever run.
class SqlRows final : public DumpRows {
 public:
  SqlRows(InputFile& input, const DumpFormat& format) : in_(input), format_(format) {}

  Result<bool> Next(std::vector<Datum>& row) override {
    while (!in_statement_) {
      SkipBlank();
      if (in_.Peek() == kEnd)
        return in_.error().ok() ? Result<bool>(false) : Result<bool>(in_.error());
      if (!in_.Accept(';')) TRY(ReadStatementStart());
    }
    TRY(Expect('('));
    std::size_t count = 0;
    do {
      if (count == row.size()) row.emplace_back();
      TRY(ReadValue(row[count++]));
    } while (Take(','));
    row.resize(count);
    TRY(Expect(')'));
    in_statement_ = Take(',');
    if (!in_statement_) TRY(Expect(';'));
    return true;
  }

 private:
  Status ReadStatementStart() {
    const std::string verb = ToUpper(ReadWord());
    if (verb == "SET") {
      std::string setting;
      while (in_.Peek() != kEnd && !in_.Accept(';')) setting += static_cast<char>(in_.Get());
      NoteSetting("SET " + setting);
      return Status::Ok();
    }
    if (verb != "INSERT" && verb != "REPLACE") {
      return in_.Malformed(verb == "LOAD" ? "dumps made with --load-data or --csv cannot be loaded"
                                          : "it is not an INSERT");
    }
    std::vector<std::string> columns;
    bool in_list = false;
    while (SkipBlank(), in_.Peek() != kEnd) {
      const int next = in_.Peek();
      std::string name;
      if (next == '`' || next == '"') {
        TRY(ReadQuoted(name, false));
      } else if (!IsWordByte(next)) {
        in_list = in_.Get() == '(' || (in_list && next != ')');
        continue;
      } else if (name = ReadWord(); !in_list && ToUpper(name) == "VALUES") {
        return StartRows(std::move(columns));
      }
      if (in_list) columns.push_back(std::move(name));
    }
    return Truncated();
  }

  Status StartRows(std::vector<std::string> columns) {
    if (std::exchange(has_rows_, true) && columns != heading().columns) {
      return in_.Malformed("its statements do not all have the same columns");
    }
    mutable_heading().columns = std::move(columns);
    in_statement_ = true;
    return Status::Ok();
  }

  Status ReadValue(Datum& datum) {
    SkipBlank();
    datum.bytes.clear();
    datum.kind = Kind::kText;
    if (IsQuote(in_.Peek())) return ReadQuoted(datum.bytes, format_.backslash_escapes);
    std::string word = ReadWord();
    if (word.empty()) return in_.Peek() == kEnd ? Truncated() : in_.Malformed("a value is missing");
    if (word.starts_with("0x")) return FromHexDigits(word.substr(2), datum);
    if (!IsLetter(word[0]) && word[0] != '_') {
      datum = {Kind::kNumber, std::move(word)};
      return Status::Ok();
    }
    return ReadNamedValue(ToUpper(word), datum);
  }

  Status ReadNamedValue(const std::string& word, Datum& datum) {
    if (word == "NULL") {
      datum.kind = Kind::kNull;
      return Status::Ok();
    }
    const bool converts = word == "CONVERT" && Take('(');
    if (converts && (SkipBlank(), in_.Peek() == '_')) ReadWord();
    SkipBlank();
    if (in_.Peek() == kEnd) return Truncated();
    if (!IsQuote(in_.Peek()) || (!converts && word != "X" && word != "_BINARY")) {
      return in_.Malformed(word + " is not a value");
    }
    TRY(ReadQuoted(datum.bytes, format_.backslash_escapes));
    datum.kind = converts ? Kind::kText : Kind::kBytes;
    if (!converts)
      return word == "X" ? FromHexDigits(std::exchange(datum.bytes, {}), datum) : Status::Ok();
    for (int words = 0; words < 2; ++words) SkipBlank(), ReadWord();  // USING UTF8MB4
    return Expect(')');
  }

  Status FromHexDigits(const std::string& digits, Datum& datum) {
    std::optional<std::string> bytes = FromHex(digits);
    if (!bytes) return in_.Malformed("a hexadecimal value is malformed");
    datum = {Kind::kBytes, *std::move(bytes)};
    return Status::Ok();
  }

  Status ReadQuoted(std::string& text, bool has_escapes) {
    const int quote = in_.Get();
    while (true) {
      in_.TakeUntil(static_cast<char>(quote), '\\', text);
      const int byte = in_.Get();
      if (byte == kEnd) return Truncated();
      if (byte == quote && !in_.Accept(quote)) return Status::Ok();
      text += byte == '\\' && has_escapes ? Unescaped(in_.Get()) : static_cast<char>(byte);
    }
  }

  std::string ReadWord() {
    std::string word;
    while (IsWordByte(in_.Peek())) word += static_cast<char>(in_.Get());
    return word;
  }

  // Between statements, also comments, in which the settings are.
  void SkipBlank() {
    while (true) {
      while (IsSpace(static_cast<char>(in_.Peek()))) in_.Get();
      const int first = in_.Peek();
      if (in_statement_ || (first != '/' && first != '-' && first != '#')) return;
      const std::string_view end = first == '/' ? "*/" : "\n";
      std::string comment;
      while (!comment.ends_with(end) && in_.Peek() != kEnd) comment += static_cast<char>(in_.Get());
      NoteSetting(comment);
    }
  }

  void NoteSetting(const std::string& sql) {
    Tokens tokens(sql, {.version = std::numeric_limits<unsigned>::max()});
    if (tokens.Accept("SET NAMES")) {
      const std::string name = ToLower(tokens.Peek().text);
      mutable_heading().charset = name == "utf8" ? "utf8mb3" : name;
    } else if (tokens.Accept("SET TIME_ZONE =")) {
      mutable_heading().time_zone = tokens.Peek().text;
    }
  }

  bool Take(int byte) {
    SkipBlank();
    return in_.Accept(byte);
  }

  Status Expect(char byte) {
    if (Take(byte)) return Status::Ok();
    return in_.Peek() == kEnd ? Truncated() : in_.Malformed(std::string("expected ") + byte);
  }

  Status Truncated() const { return in_.Malformed("it is truncated inside a statement"); }

  InputFile& in_;
  const DumpFormat& format_;
  bool in_statement_ = false;
  bool has_rows_ = false;
};

}  // namespace

std::unique_ptr<DumpRows> ReadSqlRows(InputFile& input, const DumpFormat& format) {
  return std::make_unique<SqlRows>(input, format);
}

}  // namespace binrelay
