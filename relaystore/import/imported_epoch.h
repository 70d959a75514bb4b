#pragma once

// An epoch that `import` began knows its server's id. Its UUID is only a hint, taken from GTIDs
// that SET gtid_next or Group Replication may have given another. The epoch's token shows that it
// is such a one, to every relay of a chain.

#include "relaystore/format/segment.h"

namespace binrelay {

std::uint64_t NewImportToken();

enum class Authorship {
  kCertain,
  kPossible,  // It has the id in an imported epoch. Comparing their events settles it.
  kNone,
};

// Whether `server` wrote the epoch's files.
Authorship AuthorshipOf(const Origin& server, const Epoch& epoch);
// Whether one server may have written the files of both.
bool MayShareServer(const Epoch& one, const Epoch& other);

}  // namespace binrelay
