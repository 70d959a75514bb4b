#pragma once

#include <map>
#include <string>
#include <vector>

#include "apply/schema/statement.h"

namespace binrelay {

// Changes to a statement's text that leave the rest of it, comments included, as it is.
class StatementEdits {
 public:
  // `statement` must outlive it.
  explicit StatementEdits(const Statement& statement) : statement_(statement) {}

  const Statement& statement() const { return statement_; }

  // Replaces the bytes from `begin` up to `end`. Edits must not overlap.
  void Replace(std::size_t begin, std::size_t end, std::string text);
  // Removes the tokens from a mark up to where `tokens` now is.
  void RemoveSince(Tokens& tokens, std::size_t mark);
  // Records what was changed, once.
  void Note(const std::string& note);

  std::string Text() const;
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct Edit {
    std::size_t end;
    std::string text;
  };

  const Statement& statement_;
  std::multimap<std::size_t, Edit> edits_;
  std::vector<std::string> notes_;
};

// What every target needs: tables that can roll back, no START TRANSACTION after a CREATE TABLE,
// and views that do not depend on the source's accounts.
void MakeCommonEdits(StatementEdits& edits);

}  // namespace binrelay
