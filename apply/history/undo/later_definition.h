#pragma once

#include "apply/history/undo/stored_history.h"

namespace binrelay {

// What `table` has become after the statements `later`, which alter it in place. Null if one of
// them cannot be followed, or renames it.
Result<schema::TablePointer> DefinitionAfter(schema::TablePointer table,
                                             const std::vector<LoggedDdl>& later,
                                             const std::shared_ptr<StoreReader>& reader,
                                             const std::shared_ptr<const StoreView>& view);

// The tables at the end of the history, whatever names they have had. It reads all the DDL again.
Result<schema::Catalogue> LatestCatalogue(const StoredHistory& history);

}  // namespace binrelay
