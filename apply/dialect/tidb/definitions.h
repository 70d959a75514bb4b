#pragma once

// The columns and keys of CREATE TABLE and ALTER TABLE, as TiDB can have them.

#include "apply/dialect/phrase.h"
#include "apply/dialect/tidb/context.h"

namespace binrelay {

// Whether a definition is of a key or a constraint, and not of a column.
bool IsKeyDefinition(const Phrase& definition);
// Empties a definition that TiDB can do without.
Status TranslateKey(Phrase& definition, TranslationContext& context);

// `attributes` are all after the column's name, without FIRST or AFTER.
Status TranslateColumn(Phrase& attributes, const std::string& inherited_charset,
                       TranslationContext& context);

// Whether the source, without explicit_defaults_for_timestamp, has this column follow the clock if
// it is its table's first TIMESTAMP.
bool MayFollowClock(const Phrase& attributes, const TranslationContext& context);

}  // namespace binrelay
