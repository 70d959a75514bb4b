#pragma once

#include "protocol/sql/lexer.h"
#include "proxy/sql/context.h"

namespace binrelay {

// Runs what follows the word PURGE, on the relay's own files. Every error is a MySQL error. Blocks.
Status PurgeBinaryLogs(Tokens& tokens, const SqlContext& context);

}  // namespace binrelay
