#include "apply/replay/binlog_statement.h"

#include "base/checksum.h"
#include "base/crypto.h"
#include "protocol/rows/inflate.h"
#include "protocol/rows/rows_event.h"

namespace binrelay {
namespace {

constexpr std::size_t kEnoughRowBytes = std::size_t{256} << 10;
constexpr std::size_t kRowFlagsAt = kEventHeaderBytes + 6;  // After the table id.
constexpr char kEndsStatement = 0x01;

void SealLastEvent(std::string& events, std::size_t at) {
  const Bytes covered = Bytes(events).substr(at, events.size() - at - kChecksumBytes);
  Overwrite(events.data() + events.size() - kChecksumBytes, Crc32(covered));
}

// Events from inside a compressed transaction lack the checksum that their file promises.
void AppendEvent(const Event& event, bool checksummed, std::string& events) {
  const std::size_t at = events.size();
  events += event.bytes();
  if (event.checksummed() || !checksummed) return;
  events.append(kChecksumBytes, '\0');
  Overwrite(&events[at + event_field::kSize], static_cast<std::uint32_t>(events.size() - at));
  SealLastEvent(events, at);
}

constexpr unsigned kFirstCompressedV1 = 166, kFirstCompressedV2 = 169;

// A BINLOG statement does not take MariaDB's compressed row events.
Result<std::string> Uncompressed(const Event& event) {
  const RowOp op = *RowOpOf(event.type());
  const bool is_v2 = static_cast<unsigned>(event.type()) >= kFirstCompressedV2;
  ByteReader in(event.body());
  in.Skip(8);  // Table id and flags.
  if (is_v2) in.Skip(in.U16() - 2U);
  const std::uint64_t bitmap_bytes = (in.Lenenc() + 7) / 8;
  in.Skip(op == RowOp::kUpdate ? 2 * bitmap_bytes : bitmap_bytes);
  const Bytes head = event.body().substr(0, event.body().size() - in.remaining());
  TRY_ASSIGN(std::string body, Inflate(in.Rest()));
  body.insert(0, head);
  const auto first = static_cast<unsigned>(is_v2 ? EventType::kWriteRows : EventType::kWriteRowsV1);
  const auto type = static_cast<EventType>(first + static_cast<unsigned>(op));
  return BuildEvent({event.timestamp(), type, event.server_id(), event.log_pos(), event.flags()},
                    body, event.checksummed());
}

}  // namespace

std::string BinlogStatement(Bytes events) { return "BINLOG '" + ToBase64(events) + "'"; }

void RowEvents::AddTableMap(const Event& event, bool checksummed) {
  AppendEvent(event, checksummed, table_maps_);
}

Status RowEvents::AddRows(const Event& event, bool checksummed) {
  if (event.size() <= kRowFlagsAt) return Status::Corrupt("a stored row event is malformed");
  last_event_at_ = rows_.size();
  checksummed_ = checksummed;
  has_ended_ = (event.bytes()[kRowFlagsAt] & kEndsStatement) != 0;
  if (static_cast<unsigned>(event.type()) < kFirstCompressedV1) {
    AppendEvent(event, checksummed, rows_);
  } else {
    TRY_ASSIGN(const std::string plain, Uncompressed(event));
    rows_ += plain;
  }
  return Status::Ok();
}

bool RowEvents::is_due() const { return has_ended_ || rows_.size() >= kEnoughRowBytes; }

std::string RowEvents::TakeStatement() {
  if (!has_ended_) {
    rows_[last_event_at_ + kRowFlagsAt] |= kEndsStatement;
    if (checksummed_) SealLastEvent(rows_, last_event_at_);
  }
  rows_.insert(0, table_maps_);
  std::string statement = BinlogStatement(rows_);
  rows_.clear();
  if (has_ended_) table_maps_.clear();
  has_ended_ = false;
  return statement;
}

}  // namespace binrelay
