#pragma once

// A segment's file: a header record, then for each frame a record with its entry, and its body.

#include <memory>
#include <string>

#include "relaystore/file_system.h"
#include "relaystore/format/frame_codec.h"
#include "relaystore/format/segment.h"
#include "relaystore/keys/cipher.h"

namespace binrelay {

struct SealedFrame {
  std::shared_ptr<const Frame> frame;
  std::string entry;  // These two go into the file, in this order.
  std::string body;
};

// Compresses and encrypts a frame that is in memory, for offset `at` of its segment's file.
Result<SealedFrame> SealFrame(const Frame& frame, const SegmentHeader& header, StoredOffset at,
                              FrameEncoder& encoder, const Cipher& cipher);

class SegmentFileWriter {
 public:
  // Cuts the file to `keep`, which is 0 or a frame's end, and goes on from there.
  static Result<SegmentFileWriter> Open(FileSystem& fs, const std::string& path,
                                        std::shared_ptr<const SegmentHeader> header,
                                        StoredOffset keep, Cipher cipher = {});

  // Compresses a frame that is in memory, and returns it as sealed.
  Result<std::shared_ptr<const Frame>> Append(const Frame& frame, FrameEncoder& encoder);
  Status Sync() { return file_->Sync(); }
  StoredOffset end() const { return end_; }

 private:
  Status Write(Bytes bytes);

  std::unique_ptr<File> file_;
  std::shared_ptr<const SegmentHeader> header_;
  Cipher cipher_;
  StoredOffset end_;
};

// Reads the header at the start of the file, and sets `at` past it.
Result<SegmentHeader> ReadSegmentHeader(File& file, StoredOffset& at);
// Writes the header again, durably, and leaves the rest of the file as it is.
Status RestoreSegmentHeader(FileSystem& fs, const std::string& path, const SegmentHeader& header);
// What a file with this header begins with.
std::string EncodeSegmentHeader(const SegmentHeader& header);
// Where the first frame lies in a file with this header.
StoredOffset FirstFrameAt(const SegmentHeader& header);

struct FrameScan {
  Frames frames;
  Status damage;  // Why the scan stopped early, if it did.
};

// Collects the entries of the frames up to `limit`, without reading their bodies.
Result<FrameScan> ScanFrames(File& file, const SegmentHeader& header, StoredOffset limit,
                             const Cipher& cipher = {});

// A sealed frame's body as it is stored, checked against its checksum.
Result<std::string> ReadFrameBody(File& file, const Frame& frame);
// A sealed frame's events, checked against both its checksums.
Result<std::shared_ptr<const char[]>> ReadFrameEvents(File& file, const Frame& frame,
                                                      bool checksummed, FrameDecoder& decoder,
                                                      const Cipher& cipher = {});

}  // namespace binrelay
