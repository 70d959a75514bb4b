#include "apply/dialect/edits.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace binrelay {
namespace {

// Those that store rows. With another, such as FEDERATED, InnoDB would mean something else.
constexpr auto kEnginesWithoutRollback =
    std::to_array<std::string_view>({"myisam", "aria", "memory", "heap", "csv", "archive"});

void EditEngine(Tokens& tokens, StatementEdits& edits) {
  tokens.Accept("=");
  const Token& engine = tokens.Peek();
  if (std::ranges::count(kEnginesWithoutRollback, ToLower(engine.text)) == 0) return;
  edits.Replace(engine.begin, engine.end, "InnoDB");
  edits.Note("ENGINE = " + engine.text + " becomes InnoDB, which can roll back");
}

void EditTableOptions(StatementEdits& edits) {
  Tokens tokens = edits.statement().Lex();
  int option_depth = 0;  // Deeper down, "engine" is a column.
  for (int depth = 0; !tokens.AtEnd();) {
    const std::size_t mark = tokens.mark();
    if (depth == 0 && tokens.Sees("PARTITION")) option_depth = 2;
    if (tokens.Accept("CHANGE")) {
      tokens.Accept("COLUMN");
      tokens.Next();  // A column named "engine" could be followed by its new name.
    } else if (depth <= option_depth && tokens.Accept("ENGINE")) {
      EditEngine(tokens, edits);
    } else if (depth == 0 && tokens.Accept("START TRANSACTION")) {
      edits.RemoveSince(tokens, mark);
    } else if (depth == 0 && (tokens.Accept("ROW_FORMAT =") || tokens.Accept("ROW_FORMAT"))) {
      if (!tokens.Sees("FIXED") && !tokens.Sees("PAGE")) continue;
      edits.Replace(tokens.Peek().begin, tokens.Peek().end, "DEFAULT");  // InnoDB refuses both.
    } else {
      depth += (tokens.Sees("(") ? 1 : 0) - (tokens.Sees(")") ? 1 : 0);
      tokens.Next();
    }
  }
}

// Accounts are not carried over, and a view whose definer is missing cannot be read.
void RemoveDefiner(StatementEdits& edits) {
  for (Tokens tokens = edits.statement().Lex(); !tokens.AtEnd() && !tokens.Sees("VIEW");) {
    const std::size_t mark = tokens.mark();
    const bool is_definer = tokens.Accept("DEFINER =");
    tokens.Next();
    if (!is_definer) continue;
    if (!tokens.Accept("( )") && tokens.Peek().kind == Token::Kind::kUserVariable) tokens.Next();
    edits.Note(std::string(tokens.TextSince(mark)) + " becomes the applier's own account");
    return edits.RemoveSince(tokens, mark);
  }
}

}  // namespace

void StatementEdits::Replace(std::size_t begin, std::size_t end, std::string text) {
  edits_.emplace(begin, Edit{end, std::move(text)});
}

// One by one, since a versioned comment may begin or end between two of them.
void StatementEdits::RemoveSince(Tokens& tokens, std::size_t mark) {
  const std::size_t end = tokens.mark();
  for (tokens.Rewind(mark); tokens.mark() < end;) {
    const Token& token = tokens.Next();
    Replace(token.begin, token.end, "");
  }
}

void StatementEdits::Note(const std::string& note) {
  if (std::ranges::count(notes_, note) == 0) notes_.push_back(note);
}

std::string StatementEdits::Text() const {
  const std::string& sql = statement_.event.sql;
  std::string text;
  std::size_t copied = 0;
  for (const auto& [begin, edit] : edits_) {
    text.append(sql, copied, begin - copied).append(edit.text);
    copied = edit.end;
  }
  return text.append(sql, copied);
}

void MakeCommonEdits(StatementEdits& edits) {
  using enum StatementKind;
  const StatementKind kind = edits.statement().kind;
  if (kind == kCreateTable || kind == kAlterTable) EditTableOptions(edits);
  if (kind == kCreateView || kind == kAlterView) RemoveDefiner(edits);
}

}  // namespace binrelay
