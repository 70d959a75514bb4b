#pragma once

#include "apply/schema/interpret.h"
#include "apply/server/source_reader.h"
#include "base/log.h"

namespace binrelay {

// SHOW CREATE TABLE gives a FLOAT's default to six digits, and a '?' for bytes and characters that
// are not in utf8mb3. Where `shown` may have lost such a thing, this asks the source for the
// values, puts them into the model, and gives the statement that the model prints.
Result<Statement> MakeDefinitionExact(Statement shown, SourceReader& source,
                                      const schema::ServerRules& server, const Log& log);

}  // namespace binrelay
