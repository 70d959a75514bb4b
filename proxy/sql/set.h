#pragma once

#include "proxy/sql/answer.h"

namespace binrelay {

// What follows SET, for user variables and the session's system variables.
Result<Answer> AnswerSet(Tokens& tokens, SqlContext& context);

}  // namespace binrelay
