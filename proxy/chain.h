#pragma once

// What relays say to each other beyond MySQL's protocol, so that a chain survives a failover: the
// upstream one lists its files with their epochs, and the downstream one names the epoch it reads.

#include <string_view>
#include <vector>

#include "protocol/wire/replies.h"
#include "relaystore/view.h"

namespace binrelay {

inline constexpr std::string_view kRelayVersionVariable = "binrelay_version";
inline constexpr std::string_view kListFilesStatement = "SHOW BINRELAY FILES";
// An epoch's token. As a user variable, that of a dump's position; as a global one, the newest.
inline constexpr std::string_view kEpochVariable = "binrelay_epoch";
// Starts the error that ends a dump by position at the end of an epoch. Released relays send and
// look for this text, and the error has no other mark, so it is matched as text and cannot change.
inline constexpr std::string_view kEndOfEpochMessage = "The relay's source changed after";

struct ChainFile {
  Epoch epoch;
  Position end;
  GtidSet previous_gtids;
};

ResultSet ListChainFiles(const StoreView& view);
Result<std::vector<ChainFile>> ParseChainFiles(const ResultSet& listing);

}  // namespace binrelay
