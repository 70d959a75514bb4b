#pragma once

#include "apply/stream/when.h"

namespace binrelay {

// The point just before the transaction that `when` names, found through the index. A time names
// the first transaction at or after it, and a time before the stored history names its start.
// Nothing if the store has yet to come to it; Code::kNotFound if it lies behind and is not stored.
// `epoch` says which server's file or GTID is meant, where several have it. May block.
Result<std::optional<StreamStart>> SeekWhen(const std::shared_ptr<StoreReader>& reader,
                                            const std::shared_ptr<const StoreView>& view,
                                            const When& when, std::optional<std::uint32_t> epoch);

}  // namespace binrelay
