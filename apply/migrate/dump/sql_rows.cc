#include "apply/migrate/dump/dump_rows.h"
#include "apply/migrate/dump/sql_script.h"
#include "base/text.h"
#include "base/wording.h"
#include "protocol/rows/charset.h"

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
  SqlRows(InputFile& input, const DataFile& file, const DumpFormat& format)
      : DumpRows(file.heading),
        in_(input),
        file_(file),
        script_(input, file.heading, format.backslash_escapes || file.section) {}

  Result<bool> Next(std::vector<Datum>& row) override {
    if (!in_statement_) {
      TRY_ASSIGN(in_statement_, FindInsert());
      if (!in_statement_) return false;
    }
    TRY(ReadRow(row));
    in_statement_ = Take(',');
    if (!in_statement_) TRY(Expect(';'));
    return true;
  }

 private:
  Result<bool> FindInsert() {
    if (in_.place().offset == 0) TRY(in_.SkipByteOrderMark());
    while (!file_.section || in_.place().offset < file_.section->end) {
      TRY_ASSIGN(const SqlScript::Part part, script_.Next());
      if (part == SqlScript::Part::kEnd) {
        if (file_.section) return script_.Truncated();
        break;
      }
      if (part == SqlScript::Part::kInsert) {
        TRY(NoteHeading());
        return true;
      }
      if (part == SqlScript::Part::kStatement) TRY(CheckHasNoRows());
    }
    return false;
  }

  // Such as /*!40000 ALTER TABLE t DISABLE KEYS */.
  Status CheckHasNoRows() const {
    const Tokens tokens = LexDumped(script_.text());
    if (tokens.Sees("LOAD")) return in_.Malformed("the file that its LOAD DATA names is missing");
    const bool is_harmless =
        script_.was_in_comment() && !tokens.Sees("INSERT") && !tokens.Sees("REPLACE");
    return is_harmless ? Status::Ok() : in_.Malformed("the statement is not an INSERT");
  }

  Status NoteHeading() {
    if (std::exchange(has_rows_, true)) {
      if (script_.insert().columns == heading().columns) return Status::Ok();
      return in_.Malformed("the INSERT statements of this table do not all have the same columns");
    }
    is_mislabelled_ =
        file_.format == DataFile::Format::kDumplingSql && script_.charset() == "binary";
    mutable_heading() = {script_.insert().columns, is_mislabelled_ ? "utf8mb4" : script_.charset(),
                         script_.time_zone()};
    return Status::Ok();
  }

  Status ReadRow(std::vector<Datum>& row) {
    std::size_t count = 0;
    if (script_.insert().has_column_list && script_.insert().columns.empty()) {
      // For a table with only generated columns, mysqldump does not pair its brackets.
      while (Take('(') || Take(')')) {
      }
    } else {
      TRY(Expect('('));
      for (; !Take(')'); ++count) {
        if (count > 0) TRY(Expect(','));
        if (count == row.size()) row.emplace_back();
        TRY(ReadValue(row[count]));
      }
    }
    row.resize(count);
    return Status::Ok();
  }

  Status ReadValue(Datum& datum) {
    SkipSpace();
    datum.bytes.clear();
    if (IsQuote(in_.Peek())) return ReadText(datum);
    std::string word = ReadWord();
    if (word.empty()) {
      return in_.Peek() == kEnd ? script_.Truncated() : in_.Malformed("a value is missing");
    }
    if (word.starts_with("0x")) return FromHexDigits(word.substr(2), datum);
    if (!IsLetter(word[0]) && word[0] != '_') {
      datum = {Kind::kNumber, std::move(word)};
      return Status::Ok();
    }
    return ReadNamedValue(ToUpper(word), datum);
  }

  // Dumpling writes a column's own bytes after all if its session is told not to convert.
  Status ReadText(Datum& datum) {
    TRY(script_.ReadString(datum.bytes));
    datum.kind = is_mislabelled_ && !IsValidUtf8(datum.bytes) ? Kind::kBytes : Kind::kText;
    return Status::Ok();
  }

  Status ReadNamedValue(const std::string& word, Datum& datum) {
    if (word == "NULL") {
      datum.kind = Kind::kNull;
      return Status::Ok();
    }
    const bool converts = word == "CONVERT" && Take('(');
    if (converts && (SkipSpace(), in_.Peek() == '_')) ReadWord();
    SkipSpace();
    if (in_.Peek() == kEnd) return script_.Truncated();
    if (!IsQuote(in_.Peek()) || (!converts && word != "X" && word != "_BINARY")) {
      return in_.Malformed("'" + Abbreviate(word) + "' is not a value");
    }
    TRY(script_.ReadString(datum.bytes));
    datum.kind = converts ? Kind::kText : Kind::kBytes;
    if (!converts)
      return word == "X" ? FromHexDigits(std::exchange(datum.bytes, {}), datum) : Status::Ok();
    for (int words = 0; words < 2; ++words) SkipSpace(), ReadWord();  // USING UTF8MB4
    return Expect(')');
  }

  Status FromHexDigits(const std::string& digits, Datum& datum) {
    std::optional<std::string> bytes = FromHex(digits);
    if (!bytes) {
      return in_.Peek() == kEnd ? script_.Truncated()
                                : in_.Malformed("a hexadecimal value is malformed");
    }
    datum = {Kind::kBytes, *std::move(bytes)};
    return Status::Ok();
  }

  std::string ReadWord() {
    std::string word;
    while (IsWordByte(in_.Peek())) word += static_cast<char>(in_.Get());
    return word;
  }

  void SkipSpace() {
    while (IsSpace(static_cast<char>(in_.Peek()))) in_.Get();
  }

  bool Take(int byte) {
    SkipSpace();
    return in_.Accept(byte);
  }

  Status Expect(char byte) {
    if (Take(byte)) return Status::Ok();
    return in_.Peek() == kEnd ? script_.Truncated()
                              : in_.Malformed(std::string("expected ") + byte);
  }

  InputFile& in_;
  const DataFile& file_;
  SqlScript script_;
  bool in_statement_ = false;
  bool has_rows_ = false;
  bool is_mislabelled_ = false;
};

}  // namespace

std::unique_ptr<DumpRows> ReadSqlRows(InputFile& input, const DataFile& file,
                                      const DumpFormat& format) {
  return std::make_unique<SqlRows>(input, file, format);
}

}  // namespace binrelay
