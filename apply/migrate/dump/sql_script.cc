#include "apply/migrate/dump/sql_script.h"

#include <limits>

#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

constexpr int kEndOfInput = InputFile::kEnd;
// Of anything but rows. It bounds the memory that a file of some other kind can take.
constexpr std::size_t kLongestText = std::size_t{64} << 20;
constexpr std::string_view kClientCharset = "@@character_set_client";

bool IsAnyQuote(int byte) { return byte == '\'' || byte == '"' || byte == '`'; }

bool IsNameByte(int byte) {
  const auto c = static_cast<char>(byte);
  return byte >= 0x80 || IsLetter(c) || IsDigit(c) || c == '_' || c == '$';
}

bool MayHideBytes(std::string_view charset) { return HidesNextByte(charset, '\xe0'); }

// A bare name stands for a system variable.
std::string KeyOf(const Token& token) {
  if (token.kind == Token::Kind::kUserVariable) return "@" + token.text;
  const std::string name = ToLower(token.text);
  return "@@" + (name.starts_with("session.") ? name.substr(name.find('.') + 1) : name);
}

}  // namespace

Tokens LexDumped(std::string_view sql, bool ansi_quotes) {
  constexpr std::size_t kLimit = std::size_t{1} << 20;
  return {
      sql, {.version = std::numeric_limits<unsigned>::max(), .ansi_quotes = ansi_quotes}, kLimit};
}

SqlScript::SqlScript(InputFile& input, const RowHeading& initial, bool backslash_escapes)
    : in_(input),
      initial_charset_(initial.charset),
      backslash_escapes_(backslash_escapes),
      variables_{{"@@time_zone", initial.time_zone}},
      charset_(initial.charset),
      may_hide_bytes_(MayHideBytes(charset_)) {}

Result<SqlScript::Part> SqlScript::Next() {
  while (true) {
    while (IsSpace(static_cast<char>(in_.Peek()))) in_.Get();
    if (in_.Accept(delimiter_)) continue;
    begin_ = in_.place();
    text_.clear();
    if (!SeesWord("DELIMITER")) break;
    TRY(CopyThrough("\n"));
    delimiter_ = Trim(std::string_view(text_).substr(std::string_view("DELIMITER").size()));
    if (delimiter_.empty()) return in_.Malformed("DELIMITER has no value");
  }
  TRY(in_.error());
  if (in_.Peek() == kEndOfInput) return Part::kEnd;
  was_in_comment_ = SeesCodeComment();
  if (!was_in_comment_ && (SeesLineComment() || in_.Sees("/*"))) {
    TRY(ReadComment());
    return Part::kComment;
  }
  if (delimiter_ == ";" && (SeesWord("INSERT") || SeesWord("REPLACE"))) {
    TRY(ReadInsertHead());
    return Part::kInsert;
  }
  TRY(ReadStatement());
  text_ = std::string(Trim(text_));
  if (!StartsWithIgnoreCase(text_, "SET") || IsNameByte(text_[3])) return Part::kStatement;
  FollowSet();
  return Part::kSet;
}

Status SqlScript::SkipRows() {
  std::string ignored;
  while (!in_.Accept(';')) {
    const int byte = in_.Peek();
    if (byte == kEndOfInput) return Truncated();
    if (byte != '\'' && byte != '"') {
      in_.Get();
      continue;
    }
    ignored.clear();
    TRY(ReadString(ignored));
  }
  return Status::Ok();
}

Status SqlScript::ReadString(std::string& value) {
  const int quote = in_.Get();
  while (true) {
    if (!may_hide_bytes_) in_.TakeUntil(static_cast<char>(quote), '\\', value);
    const int byte = in_.Get();
    if (byte == kEndOfInput) return Truncated();
    if (byte == quote && !in_.Accept(quote)) return Status::Ok();
    value += byte == '\\' && backslash_escapes_ ? Unescaped(in_.Get()) : static_cast<char>(byte);
    if (HidesNext(byte)) value += static_cast<char>(in_.Get());
  }
}

// In GBK or Shift JIS, the second byte of a character may look like a backslash.
bool SqlScript::HidesNext(int byte) {
  return may_hide_bytes_ && HidesNextByte(charset_, static_cast<char>(byte)) && in_.Peek() >= '@';
}

// Inside a statement, two dashes start a comment only before a space.
bool SqlScript::SeesLineComment() {
  if (in_.Peek() == '#') return true;
  const Bytes next = in_.Ahead(3);
  return next.starts_with("--") && (text_.empty() || next.size() == 2 || IsSpace(next[2]));
}

// Version 999999 marks a line that is for MariaDB's client.
bool SqlScript::SeesCodeComment() {
  return (in_.Sees("/*!") || in_.Sees("/*M!")) && !Contains(in_.Ahead(10), "!999999");
}

bool SqlScript::SeesWord(std::string_view word) {
  const Bytes next = in_.Ahead(word.size() + 1);
  return StartsWithIgnoreCase(next, word) &&
         (next.size() == word.size() || !IsNameByte(static_cast<unsigned char>(next.back())));
}

Status SqlScript::ReadComment() {
  const bool is_block = in_.Accept("/*");
  if (!is_block && !in_.Accept('#')) in_.Accept("--");
  TRY(CopyThrough(is_block ? "*/" : "\n"));
  text_ = std::string(Trim(std::string_view(text_).substr(0, text_.size() - (is_block ? 2 : 0))));
  return Status::Ok();
}

// The end of the file also ends a line.
Status SqlScript::CopyThrough(std::string_view end) {
  while (!in_.Accept(end)) {
    if (in_.Peek() == kEndOfInput) return end == "\n" ? in_.error() : Truncated();
    if (text_.size() > kLongestText) return in_.Malformed("a comment does not end");
    text_ += static_cast<char>(in_.Get());
  }
  text_ += end;
  return Status::Ok();
}

Status SqlScript::CopyQuoted(bool has_escapes) {
  const int quote = in_.Get();
  text_ += static_cast<char>(quote);
  for (int byte = 0; byte != quote;) {
    byte = in_.Get();
    if (byte == kEndOfInput) return Truncated();
    if (text_.size() > kLongestText) return in_.Malformed("a string does not end");
    text_ += static_cast<char>(byte);
    if ((byte == '\\' && has_escapes) || HidesNext(byte)) text_ += static_cast<char>(in_.Get());
  }
  return Status::Ok();
}

// A server prints definitions with backslash escapes in any sql_mode, but a routine's body is as
// its author wrote it.
Status SqlScript::ReadStatement() {
  const std::string mode = Variable("@@sql_mode");
  const bool has_escapes = delimiter_ == ";" || !Contains(mode, "NO_BACKSLASH_ESCAPES");
  const bool quotes_names = Contains(mode, "ANSI_QUOTES");
  while (!in_.Accept(delimiter_)) {
    const int byte = in_.Peek();
    if (byte == kEndOfInput) return Truncated();
    if (text_.size() > kLongestText) return in_.Malformed("a statement does not end");
    if (IsAnyQuote(byte)) {
      TRY(CopyQuoted(has_escapes && (byte == '\'' || (byte == '"' && !quotes_names))));
    } else if (was_in_comment_ && (in_.Accept("/*!") || in_.Accept("/*M!") || in_.Accept("*/"))) {
      while (IsDigit(static_cast<char>(in_.Peek()))) in_.Get();
      text_ += ' ';
    } else if (in_.Sees("/*") && !SeesCodeComment()) {
      TRY(CopyThrough("*/"));
    } else if (SeesLineComment()) {
      TRY(CopyThrough("\n"));
    } else {
      text_ += static_cast<char>(in_.Get());
    }
  }
  return Status::Ok();
}

Status SqlScript::ReadInsertHead() {
  for (bool in_list = false; in_list || !SeesWord("VALUES");) {
    const int byte = in_.Peek();
    if (byte == kEndOfInput) return Truncated();
    if (byte == ';' || text_.size() > kLongestText) return in_.Malformed("an INSERT has no VALUES");
    if (IsAnyQuote(byte)) {
      TRY(CopyQuoted(false));
      continue;
    }
    in_list = byte == '(' || (in_list && byte != ')');
    text_ += static_cast<char>(in_.Get());
    while (IsNameByte(byte) && IsNameByte(in_.Peek())) text_ += static_cast<char>(in_.Get());
  }
  in_.Accept(std::string(in_.Ahead(std::string_view("VALUES").size())));
  return text_ == insert_text_ ? Status::Ok() : ParseInsertHead();
}

Status SqlScript::ParseInsertHead() {
  const Result<std::string> converted = ToUtf8(text_, charset_);
  Tokens tokens = LexDumped(IsValidUtf8(text_) || !converted.ok() ? text_ : *converted, true);
  insert_ = {};
  tokens.Next();
  for (const char* word : {"LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY", "IGNORE", "INTO"}) {
    tokens.Accept(word);
  }
  do {
    insert_.name.push_back(tokens.Next().text);
  } while (tokens.Accept("."));
  insert_.has_column_list = tokens.Accept("(");
  while (insert_.has_column_list && !tokens.AtEnd() && !tokens.Accept(")")) {
    insert_.columns.push_back(tokens.Next().text);
    tokens.Accept(",");
  }
  insert_text_ = text_;
  return tokens.AtEnd() ? Status::Ok()
                        : in_.Malformed("an INSERT has unsupported syntax before VALUES");
}

// Dumps save a setting in a user variable, change it, and put it back.
void SqlScript::FollowSet() {
  Tokens tokens = LexDumped(text_);
  tokens.Next();
  while (!tokens.AtEnd()) {
    tokens.Accept("SESSION");
    const bool is_names = tokens.Accept("NAMES");
    const std::string key = is_names ? std::string(kClientCharset) : KeyOf(tokens.Next());
    if (is_names || tokens.Accept("=")) {
      const Token& value = tokens.Peek();
      const bool is_variable =
          value.kind == Token::Kind::kUserVariable || value.kind == Token::Kind::kSystemVariable;
      variables_[key] = is_variable ? Variable(KeyOf(value)) : value.text;
    }
    while (!tokens.AtEnd() && !tokens.Accept(",")) tokens.Next();
  }
  const std::string name = ToLower(Variable(std::string(kClientCharset)));
  charset_ = name.empty() ? initial_charset_ : name;
  if (charset_ == "utf8") charset_ = "utf8mb3";
  may_hide_bytes_ = MayHideBytes(charset_);
}

std::string SqlScript::Variable(const std::string& name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? "" : found->second;
}

}  // namespace binrelay
