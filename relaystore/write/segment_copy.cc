#include "relaystore/write/segment_copy.h"

#include "relaystore/write/segment_rebuilder.h"

namespace binrelay {

Status RebuildFromCopy(const StoreFolder& folder, const StoreView& view, StoreReader& reader,
                       const Segment& copy) {
  const SegmentHeader& header = *copy.header;
  TRY_ASSIGN(const auto rebuilder, view.IndexOf(header.id)
                                       ? SegmentRebuilder::Start(folder, view, header.id)
                                       : SegmentRebuilder::StartLost(folder, view, header));
  for (FilePos offset = kFirstEventPos; offset < copy.end;) {
    TRY_ASSIGN(Chunk chunk, reader.Read(copy, offset));
    offset = chunk.end();
    while (const auto event = TakeEvent(chunk.events, header.checksummed))
      TRY(rebuilder->Append(*event));
  }
  return rebuilder->Install();
}

}  // namespace binrelay
