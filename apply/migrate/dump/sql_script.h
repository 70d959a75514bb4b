#pragma once

#include <map>

#include "apply/migrate/dump/data_file.h"
#include "protocol/sql/lexer.h"

namespace binrelay {

// The tokens of a dump's statement, with all versioned comments taken as code.
Tokens LexDumped(std::string_view sql, bool ansi_quotes = false);

// What a backslash and `letter` stand for.
inline char Unescaped(int letter) {
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr std::string_view kMeanings("\0\b\n\r\t\x1a", 6);
  const std::size_t at = kLetters.find(static_cast<char>(letter));
  return at == std::string_view::npos ? static_cast<char>(letter) : kMeanings[at];
}

// Divides a dump's SQL into statements, as the mysql client would, and follows its SETs. It runs
// nothing. The rows of an INSERT are left in the input, so a statement may be of any size.
class SqlScript {
 public:
  enum class Part {
    kEnd,
    kComment,  // Between statements. Its text has no comment marks.
    kSet,
    kInsert,     // Up to and including VALUES.
    kStatement,  // Any other.
  };
  struct Insert {
    std::vector<std::string> name;  // The table's, after its database if that is given.
    std::vector<std::string> columns;
    bool has_column_list = false;

    friend bool operator==(const Insert&, const Insert&) = default;
  };

  // `initial` gives the character set and the time zone until the script sets them.
  SqlScript(InputFile& input, const RowHeading& initial, bool backslash_escapes = true);

  Result<Part> Next();
  // These four describe the latest part.
  InputFile::Place begin() const { return begin_; }
  const std::string& text() const { return text_; }
  // Whether it was inside /*!50001 ... */. Those marks are then not in its text.
  bool was_in_comment() const { return was_in_comment_; }
  const Insert& insert() const { return insert_; }

  const std::string& charset() const { return charset_; }
  std::string time_zone() const { return Variable("@@time_zone"); }

  // After kInsert: passes over its rows.
  Status SkipRows();
  // Appends the value of the string that comes next.
  Status ReadString(std::string& value);
  Status Truncated() const { return in_.Malformed("the file is truncated inside a statement"); }

 private:
  bool SeesLineComment();
  bool SeesCodeComment();
  bool SeesWord(std::string_view word);
  Status ReadComment();
  Status CopyThrough(std::string_view end);
  Status CopyQuoted(bool has_escapes);
  Status ReadStatement();
  Status ReadInsertHead();
  Status ParseInsertHead();
  void FollowSet();
  std::string Variable(const std::string& name) const;
  bool HidesNext(int byte);

  InputFile& in_;
  const std::string initial_charset_;
  const bool backslash_escapes_;
  std::map<std::string, std::string> variables_;  // Such as "@saved" and "@@time_zone".
  std::string charset_;
  bool may_hide_bytes_ = false;
  std::string delimiter_ = ";";

  InputFile::Place begin_;
  std::string text_;
  bool was_in_comment_ = false;
  Insert insert_;
  std::string insert_text_;  // What `insert_` was parsed from.
};

}  // namespace binrelay
