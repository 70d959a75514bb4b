#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/bytes.h"
#include "base/status.h"
#include "protocol/binlog/gtid_set.h"
#include "relaystore/format/frame.h"

namespace binrelay {

// The server that wrote a binlog. MariaDB has no UUID, and an imported file need not show one;
// the server is then known by its id.
struct Origin {
  Flavor flavor = Flavor::kMySql;
  Uuid uuid;
  std::uint32_t server_id = 0;

  bool IsSameServer(const Origin& other) const;
  // Those of `gtids` that this server issued.
  GtidSet Issued(const GtidSet& gtids) const;
  std::string ToString() const;

  friend bool operator==(const Origin&, const Origin&) = default;
};

// A run of files from one server. File names are unique within an epoch, but not across epochs.
struct Epoch {
  enum class Start : std::uint8_t {
    kFirst,
    kFailover,  // It continues the GTID history before it, and may repeat some of that.
    kGap,       // An operator accepted it, although it does not continue what is before it.
  };

  std::uint32_t number = 1;
  Start start = Start::kFirst;
  Origin origin;
  std::uint64_t token = 0;  // The same in every relay of a chain, whatever its number there.

  friend bool operator==(const Epoch&, const Epoch&) = default;
};

// What is known of a binlog file from its first moment. It opens the file's segment.
struct SegmentHeader {
  SegmentId id;
  Epoch epoch;
  std::string name;
  std::string head;           // The file's first events: from Format_description to Previous_gtids.
  TransactionSummary before;  // Everything before the file, its Previous_gtids included.

  // Set by ParseHead().
  bool checksummed = false;
  GtidSet previous_gtids;

  Status ParseHead();
  Bytes format_description() const;
  FilePos head_end() const { return kFirstEventPos + head.size(); }

  // Malformed input fails the reader.
  static SegmentHeader Read(ByteReader& in);
  void Write(ByteWriter& out) const;

  friend bool operator==(const SegmentHeader&, const SegmentHeader&) = default;
};

// One mirrored binlog file at one moment.
struct Segment {
  std::shared_ptr<const SegmentHeader> header;
  FilePos end = kFirstEventPos;  // Readers stop here. Frames past it are unfinished.
  TransactionSummary after;      // Everything up to `end`.
  StoredOffset stored_end;       // Of the sealed frames. 0 until the segment's file exists.

  std::shared_ptr<const Frames> sealed;  // Null once the segment is closed: see its index file.
  Frames unsealed;
  bool is_archived = false;  // Only the archive has its bytes.

  SegmentId id() const { return header->id; }
  const std::string& name() const { return header->name; }
  const Epoch& epoch() const { return header->epoch; }

  // The first four members, as an index file or the journal holds them.
  static Segment ReadSummary(ByteReader& in);
  void WriteSummary(ByteWriter& out) const;
};

}  // namespace binrelay
