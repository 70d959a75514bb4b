#include "relaystore/import/binlog_file.h"

#include <fmt/core.h>

namespace binrelay {
namespace {

constexpr std::string_view kEncryptedMagic = "\375bin";
constexpr std::uint16_t kRelayLogFlag = 0x40;

Status Encrypted() {
  return Status::Corrupt(
      "the server has encrypted this file. Fetch an unencrypted copy with mysqlbinlog "
      "--read-from-remote-server --raw");
}

Status TornHead() {
  return Status::Corrupt("the file is truncated: it ends within its first events");
}

Bytes FirstEventOf(Bytes head) { return TakeEvent(head, true)->bytes(); }

}  // namespace

BinlogFile BinlogFile::Stored(StoreReader& reader, const std::shared_ptr<const Segment>& segment) {
  const Blocks blocks = [&reader, segment, at = FilePos()]() mutable -> Result<std::string> {
    if (at == FilePos()) {
      at = kFirstEventPos;
      return std::string(kBinlogMagic);
    }
    if (at >= segment->end) return std::string();
    TRY_ASSIGN(const Chunk frame, reader.Read(*segment, at));
    at = frame.end();
    return std::string(frame.events);
  };
  return {segment->name(), "the stored " + segment->name(),
          [blocks]() -> Result<Blocks> { return blocks; }};
}

Result<BinlogReader> BinlogReader::Open(const BinlogFile& file) {
  TRY_ASSIGN(BinlogFile::Blocks blocks, file.open());
  BinlogReader reader(std::move(blocks));
  TRY(reader.ReadMagic());
  TRY(reader.ReadFormatDescription());
  TRY(reader.ReadRestOfHead());
  return reader;
}

Status BinlogReader::ReadMagic() {
  TRY_ASSIGN(const Bytes magic, Ahead(kBinlogMagic.size()));
  if (magic.empty()) return Status::Corrupt("the file is empty");
  if (magic == kEncryptedMagic) return Encrypted();
  if (magic != kBinlogMagic) return Status::Corrupt("the file is not a binlog");
  taken_ += magic.size();
  return Status::Ok();
}

Status BinlogReader::ReadFormatDescription() {
  TRY_ASSIGN(const std::optional<Event> found, Next());
  if (!found) return TornHead();
  if (found->has_flag(kRelayLogFlag)) {
    return Status::Corrupt("the file is a replica's relay log. Import the source's own binlogs");
  }
  // The server computes the CRC32 without the flag.
  was_in_use_ = found->has_flag(event_flag::kFileInUse);
  head_ = found->bytes();
  Overwrite(&head_[event_field::kFlags],
            static_cast<std::uint16_t>(found->flags() & ~event_flag::kFileInUse));
  TRY_ASSIGN(const FormatDescription format, ParseFormatDescription(Event(head_, false)));
  checksummed_ = format.checksummed;
  if (Event(head_, checksummed_).ChecksumMatches()) return Status::Ok();
  return Status::Corrupt("the file is damaged: its first event fails its CRC32 checksum");
}

// MariaDB encrypts all that follows Start_encryption. A copy that came through a dump has that
// event too, and is plain.
Status BinlogReader::ReadRestOfHead() {
  Result<std::optional<Event>> event = Next();
  const bool may_be_encrypted =
      event.ok() && *event && (*event)->type() == EventType::kStartEncryption;
  if (may_be_encrypted) {
    head_ += (*event)->bytes();
    event = Next();
  }
  if (event.ok() && *event && IsPreviousGtids((*event)->type())) {
    head_ += (*event)->bytes();
    return Status::Ok();
  }
  if (may_be_encrypted) return Encrypted();
  TRY(event.status());
  if (!*event) return TornHead();
  return Status::Corrupt(
      "the file has no Previous_gtids event. Binlogs from before MySQL 5.7 or MariaDB 10.0 cannot "
      "be imported");
}

Result<std::optional<Event>> BinlogReader::Next() {
  TRY_ASSIGN(const Bytes header_bytes, Ahead(kEventHeaderBytes));
  if (header_bytes.size() < kEventHeaderBytes) return std::nullopt;
  // The position is checked first, so that a damaged length is not taken for a torn end.
  const std::size_t size = Load<std::uint32_t>(header_bytes.data() + event_field::kSize);
  const std::uint32_t stated_end = Event(header_bytes, false).log_pos();
  const FilePos end = offset_ + size;
  if (size < kEventHeaderBytes + (checksummed_ ? kChecksumBytes : 0) ||
      (stated_end != static_cast<std::uint32_t>(end.value) && stated_end != 0)) {
    return Status::Corrupt(
        fmt::format("the file is damaged: the event at position {} has {} bytes, but its header "
                    "says that it ends at {}",
                    offset_.value, size, stated_end));
  }
  TRY_ASSIGN(const Bytes bytes, Ahead(size));
  if (bytes.size() < size) return std::nullopt;
  const Event event(bytes, checksummed_);
  if (!event.ChecksumMatches()) {
    return Status::Corrupt(fmt::format(
        "the file is damaged: the event at position {} fails its CRC32 checksum", offset_.value));
  }
  taken_ += size;
  offset_ = end;
  return event;
}

Result<Bytes> BinlogReader::Ahead(std::size_t count) {
  while (buffer_.size() - taken_ < count) {
    TRY_ASSIGN(const std::string block, blocks_());
    if (block.empty()) break;
    buffer_.erase(0, std::exchange(taken_, 0)).append(block);
  }
  return Bytes(buffer_).substr(taken_, count);
}

Status CheckSameBinlog(const BinlogFile& file, const BinlogFile& other) {
  const auto differs_at = [&](FilePos offset) {
    return Status::Diverged(
        fmt::format("{} is part of another history than {}: they differ at position {}", file.label,
                    other.label, offset.value));
  };
  TRY_ASSIGN(BinlogReader ours, BinlogReader::Open(file));
  TRY_ASSIGN(BinlogReader theirs, BinlogReader::Open(other));
  const Bytes format = FirstEventOf(ours.head());
  if (!SameFormatDescription(format, FirstEventOf(theirs.head()))) {
    return differs_at(kFirstEventPos);
  }
  if (ours.head().substr(format.size()) != theirs.head().substr(format.size())) {
    return differs_at(kFirstEventPos + format.size());
  }
  while (true) {
    const FilePos offset = ours.offset();
    TRY_ASSIGN(const std::optional<Event> our, ours.Next());
    TRY_ASSIGN(const std::optional<Event> their, theirs.Next());
    if (!our || !their) return Status::Ok();
    if (our->bytes() != their->bytes()) return differs_at(offset);
  }
}

}  // namespace binrelay
