#pragma once

#include "relaystore/archive/catalog.h"

namespace binrelay {

// How a store stands to an archive.
enum class Kinship {
  kContinues,   // It has durably what the archive ends with.
  kBehind,      // It is the same history, and has yet to get that far.
  kRenumbered,  // It has all that the archive has, and an import has put files in front of that.
};

// Fails if the store must never write to that archive. `relay` is the store's server UUID.
Result<Kinship> KinshipOf(const StoreView& store, const std::string& relay, const Catalog& archive);

// Fails unless the archive has each file that the store has left to it.
Status CheckHasArchivedFiles(const StoreView& store, const Catalog& archive);

}  // namespace binrelay
