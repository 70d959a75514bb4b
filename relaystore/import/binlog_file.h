#pragma once

#include <functional>
#include <optional>
#include <string>

#include "protocol/binlog/control_events.h"
#include "relaystore/read/reader.h"

namespace binrelay {

// A binlog file, wherever its bytes are kept.
struct BinlogFile {
  // Each call gives the next bytes. They are empty only at the end.
  using Blocks = std::function<Result<std::string>()>;

  std::string name;   // As the server called it.
  std::string label;  // For messages.
  std::function<Result<Blocks>()> open;

  // `reader` must outlive the result.
  static BinlogFile Stored(StoreReader& reader, const std::shared_ptr<const Segment>& segment);
};

// Reads a binlog's events as a source would send them, and checks their lengths, positions and
// CRC32s. It holds one block and one event.
class BinlogReader {
 public:
  // Fails unless the file starts as a plain binlog does.
  static Result<BinlogReader> Open(const BinlogFile& file);

  // The events from Format_description to Previous_gtids, without the in-use flag.
  const std::string& head() const { return head_; }
  // Whether the flag was set: the server was still writing the file, or had crashed.
  bool was_in_use() const { return was_in_use_; }

  // The next event after the head, valid until the next call. Nothing if no whole one is left.
  Result<std::optional<Event>> Next();
  // The end of the last event that was read.
  FilePos offset() const { return offset_; }
  // Once Next() has given nothing: whether the file ends with a part of an event.
  bool has_torn_event() const { return taken_ < buffer_.size(); }

 private:
  explicit BinlogReader(BinlogFile::Blocks blocks) : blocks_(std::move(blocks)) {}

  Status ReadMagic();
  Status ReadFormatDescription();
  Status ReadRestOfHead();
  // The next `count` bytes, or fewer at the end.
  Result<Bytes> Ahead(std::size_t count);

  BinlogFile::Blocks blocks_;
  std::string buffer_;
  std::size_t taken_ = 0;
  FilePos offset_ = kFirstEventPos;
  bool checksummed_ = false;
  bool was_in_use_ = false;
  std::string head_;
};

// OK if one file is the other or a beginning of it. An error names the first difference.
Status CheckSameBinlog(const BinlogFile& file, const BinlogFile& other);

}  // namespace binrelay
