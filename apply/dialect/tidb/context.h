#pragma once

#include <algorithm>

#include "apply/dialect/dialect.h"

namespace binrelay {

// What the parts of one statement's translation share.
struct TranslationContext {
  const Statement& statement;  // In UTF-8.
  const ServerFacts& target;
  bool enforces_foreign_keys;
  std::vector<std::string> notes;

  void Note(const std::string& note) {
    if (std::ranges::count(notes, note) == 0) notes.push_back(note);
  }
  // MySQL 8 gives each column's character set with its rows. It alone logs this setting.
  bool source_logs_charsets() const {
    return statement.event.utf8mb4_default_collation.has_value();
  }
};

}  // namespace binrelay
