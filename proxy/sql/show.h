#pragma once

#include "proxy/sql/answer.h"

namespace binrelay {

// What follows SHOW.
Result<Answer> AnswerShow(Tokens& tokens, SqlContext& context);

}  // namespace binrelay
