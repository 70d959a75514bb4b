#pragma once

#include <string_view>

#include "protocol/sql/lexer.h"
#include "protocol/wire/replies.h"
#include "proxy/sql/context.h"

namespace binrelay {

// The row that a WHERE clause is about.
struct RowScope {
  const std::vector<Column>& columns;
  const Row& row;
};

// Reads one expression and gives its value: literals, variables, a few functions, integer
// arithmetic, comparisons and logic. Anything else gives NotLocal().
Result<Value> Evaluate(Tokens& tokens, SqlContext& context, const RowScope* scope = nullptr);

// SQL's LIKE, ignoring case.
bool MatchesLike(std::string_view text, std::string_view pattern);

}  // namespace binrelay
