#pragma once

// Rearranges binlog events so that they compress better, and back, byte for byte.
//
// Checksums and log_pos are dropped where they are the predictable ones. Counters become
// differences. Small bodies that repeat, such as table maps, become references. What is left is
// sorted into streams of like data.

#include <array>
#include <span>
#include <string>

#include "base/bytes.h"
#include "base/status.h"
#include "protocol/binlog/position.h"

namespace binrelay {

enum Stream : std::size_t {
  kShapeStream,    // Event types, and how each is coded. Repeats from transaction to transaction.
  kLengthStream,   // Lengths of the bodies in the last two streams.
  kCounterStream,  // Differences that are nearly constant.
  kNoiseStream,    // Numbers that are not.
  kTextStream,     // Bodies other than rows.
  kRowStream,
  kStreamCount,
};
using Streams = std::array<std::string, kStreamCount>;

// Where in its file a run of events lies, and whether that file has checksums.
struct EventContext {
  FilePos start;
  bool checksummed = false;
};

// `events` must be whole events. Replaces the contents of `streams`.
void SplitEvents(Bytes events, EventContext context, Streams& streams);

// Fills exactly `events`, or fails. Safe on any input.
Status JoinEvents(const Streams& streams, EventContext context, std::span<char> events);

}  // namespace binrelay
