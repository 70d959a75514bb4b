#pragma once

#include "base/log.h"
#include "relaystore/archive/catalog_writer.h"
#include "relaystore/read/reader.h"

namespace binrelay {

// Copies one segment of a folder into its archive. For one thread at a time. Everything blocks.
class FileUploader {
 public:
  FileUploader(const StoreFolder& folder, CatalogWriter& writer, Log log)
      : folder_(folder.With(nullptr)), writer_(writer), log_(std::move(log)) {}

  // In both, `earlier` is what the archive has of it, if anything.
  Result<ArchivedFile> UploadClosed(const Segment& segment, const ArchivedFile* earlier);
  // Up to `end`, which lies between transactions.
  Result<ArchivedFile> UploadOpen(const Segment& segment, FilePos end, const ArchivedFile* earlier);

 private:
  Result<Frames> FramesUpTo(const Segment& segment, FilePos end) const;
  // Adds what `file` lacks of these sealed frames.
  Status CopyFrames(const SegmentHeader& header, const Frames& frames, ArchivedFile& file);
  Status AddIndex(Segment summary, Frames frames, ArchivedFile& file);
  Status CheckBodies(const Segment& segment, const Frames& frames) const;

  StoreFolder folder_;
  CatalogWriter& writer_;
  Log log_;
  FrameEncoder encoder_;
};

}  // namespace binrelay
