#pragma once

// Character sets and collations as TiDB can have them.
//
// A collation that it lacks becomes a binary one, under which keys that were distinct stay so. A
// character set that it lacks becomes utf8mb4. latin1 stays, though TiDB keeps UTF-8 in it: the
// name is then inherited as on the source, and tells how to read the source's bytes.

#include "apply/dialect/phrase.h"
#include "apply/dialect/tidb/context.h"

namespace binrelay {

// The attributes of a column, from its type on. `inherited` is from TranslateDefaultCharset().
void TranslateColumnCharset(Phrase& attributes, const std::string& inherited,
                            TranslationContext& context);

// The options of a table or a database. Returns the source's character set if the columns that
// inherit it need a mark, and otherwise "".
Result<std::string> TranslateDefaultCharset(Phrase& options, TranslationContext& context);

// Gives a new database the source's default, unless it names one.
void AddServerCollation(Phrase& options, TranslationContext& context);

// Such as the _latin1 before a string, anywhere in a statement.
Status TranslateIntroducers(Phrase& statement, std::string_view client_charset,
                            TranslationContext& context);

}  // namespace binrelay
