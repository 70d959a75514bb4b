#pragma once

// A closed segment's index file: a record with its summary, which start-up reads, and a record with
// its frames' entries, which is read on demand. It holds nothing that the segment does not.

#include "relaystore/format/segment.h"
#include "relaystore/store_folder.h"

namespace binrelay {

// For both, `segment.sealed` must hold all its frames.
std::string EncodeIndex(const Segment& segment, const Cipher& cipher);
Status WriteIndexFile(const StoreFolder& folder, const Segment& segment);

Result<Segment> ReadIndexSummary(const StoreFolder& folder, SegmentId id);
Result<Segment> ReadTombstone(const StoreFolder& folder, SegmentId id);
// What stands in the folder for a segment that only the archive has: its index's first record.
Result<Segment> ReadStub(const StoreFolder& folder, SegmentId id);
std::string EncodeSummary(const Segment& segment);
Result<Frames> ReadIndexFrames(const StoreFolder& folder, const Segment& segment);

// The frames of a summarised segment, found in the segment's own file. If damage hides some, one
// kLost frame stands for all from there on.
Result<Frames> RebuildFrames(const StoreFolder& folder, const Segment& segment);

}  // namespace binrelay
