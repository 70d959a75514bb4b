#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/bytes.h"
#include "relaystore/file_system.h"
#include "relaystore/format/frame_tables.h"
#include "relaystore/format/transaction_summary.h"

namespace binrelay {

inline constexpr std::size_t kDefaultFrameBytes = std::size_t{1} << 20;

// A run of whole events of one file, compressed on its own; and its entry in the index.
//
// A frame holds either whole transactions, or a part of a single one that is too large for a
// frame. So an unfinished transaction is dropped by dropping frames, never by rewriting one.
struct Frame {
  enum class Kind : std::uint8_t {
    kWhole,      // Ends between transactions.
    kContinues,  // Its transaction goes on in the next frame.
    kLost,       // Stands for frames whose entries were damaged. It cannot be read.
  };

  enum class Codec : std::uint8_t {
    kZstdStreams,
    kZstdEvents,  // For a large frame, of which the streams would be a further copy in memory.
  };

  FilePos start;
  FilePos end;
  Kind kind = Kind::kWhole;
  TransactionSummary summary;  // Of the transactions that end in it.

  // Until it is sealed: its events. The bytes up to `end` never change.
  std::shared_ptr<const char[]> memory;

  // Once it is sealed.
  StoredOffset body_at;
  std::uint64_t body_bytes = 0;
  std::uint64_t body_checksum = 0;
  std::uint64_t events_checksum = 0;
  Codec codec = Codec::kZstdStreams;
  bool is_encrypted = false;  // The body then names its key.
  FrameTables tables;

  std::size_t size() const { return end - start; }
  // Only a single event makes it so.
  bool is_large() const { return size() > 16 * kDefaultFrameBytes; }
  Bytes events_in_memory() const { return {memory.get(), size()}; }
  StoredOffset stored_end() const { return body_at + body_bytes; }

  // Everything but `memory` and `body_at`. Malformed input fails the reader.
  static Frame Read(ByteReader& in);
  void Write(ByteWriter& out) const;

  friend bool operator==(const Frame&, const Frame&) = default;
};

using Frames = std::vector<std::shared_ptr<const Frame>>;

// The first frame that ends after `offset`.
Frames::const_iterator FrameAt(const Frames& frames, FilePos offset);

}  // namespace binrelay
