#pragma once

// Changes to a statement's text that leave the rest of it, comments included, as it is.

#include <functional>
#include <map>
#include <string>

#include "apply/schema/syntax.h"

namespace binrelay::schema {

class TextEdits {
 public:
  // `statement` must outlive it.
  explicit TextEdits(const Statement& statement) : statement_(statement) {}

  // One that overlaps an edit which begins before it has no effect.
  void Replace(Span span, std::string text);
  void Remove(const std::vector<Span>& spans);

  std::string Text() const;
  Result<Statement> Reparse() const { return statement_.WithText(Text()); }

 private:
  struct Edit {
    std::size_t end;
    std::string text;
  };

  const Statement& statement_;
  std::multimap<std::size_t, Edit> edits_;
};

// The statement with each database, table and view that it names under a new name, spelled in full.
Result<Statement> MapNames(const Statement& statement,
                           const std::function<TableName(const TableName&)>& new_name);

// The statement as a server with lower_case_table_names = 1 understands it.
Result<Statement> FoldNames(const Statement& statement);

}  // namespace binrelay::schema
