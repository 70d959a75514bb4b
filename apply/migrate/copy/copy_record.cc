#include "apply/migrate/copy/copy_record.h"

#include <array>

#include "apply/sync/reasons.h"

namespace binrelay {
namespace {

constexpr std::uint8_t kCopyRecordFormat = 1;

// In the order in which they are stored.
template <class Record>
auto TextsOfRecord(Record& record) {
  return std::array{&record.destination.schema,
                    &record.destination.table,
                    &record.stage.schema,
                    &record.stage.table,
                    &record.key,
                    &record.columns,
                    &record.position.position.file};
}

template <class Record>
auto NumbersOfRecord(Record& record) {
  return std::array{&record.estimated_rows, &record.position.position.offset.value,
                    &record.position.file_digest, &record.position.epoch_token};
}

template <class Record>
auto FlagsOfRecord(Record& record) {
  return std::array{&record.is_being_defined, &record.owns_all_rows, &record.may_recreate,
                    &record.is_recreating,    &record.needs_hold,    &record.follows_cascades};
}

Status UnreadableCopy() {
  return {kCheckpointTooNew,
          "binrelay.copies has a row that was written by a later version of binrelay"};
}

}  // namespace

std::string EncodeCopyRecord(const CopyRecord& record) {
  std::string bytes;
  ByteWriter out(bytes);
  out.U8(kCopyRecordFormat).U8(static_cast<std::uint8_t>(record.phase));
  for (const std::string* text : TextsOfRecord(record)) out.VarBytes(*text);
  for (const std::uint64_t* number : NumbersOfRecord(record)) out.Varint(*number);
  for (const bool* flag : FlagsOfRecord(record)) out.U8(*flag ? 1 : 0);
  const Origin& server = record.position.server;
  out.U8(static_cast<std::uint8_t>(server.flavor)).Raw(server.uuid.bytes()).U32(server.server_id);
  record.position.gtids.Write(out);
  record.position.had.Write(out);
  return bytes;
}

Result<CopyRecord> DecodeCopyRecord(Bytes bytes) {
  ByteReader in(bytes);
  if (in.U8() != kCopyRecordFormat) return UnreadableCopy();
  CopyRecord record{.phase = static_cast<CopyRecord::Phase>(in.U8())};
  for (std::string* text : TextsOfRecord(record)) *text = in.VarBytes();
  for (std::uint64_t* number : NumbersOfRecord(record)) *number = in.Varint();
  for (bool* flag : FlagsOfRecord(record)) *flag = in.U8() != 0;
  record.position.server = {static_cast<Flavor>(in.U8()), Uuid::FromBytes(in.Take(Uuid::kBytes)),
                            in.U32()};
  record.position.gtids = GtidSet::Read(in);
  record.position.had = GtidSet::Read(in);
  if (!in.finished() || record.phase > CopyRecord::Phase::kDone) return UnreadableCopy();
  return record;
}

std::string EncodeKeyRange(const KeyRange& range) {
  std::string bytes;
  ByteWriter out(bytes);
  for (const KeyValues* end : {&range.after, &range.through}) {
    out.U8(end->size());
    for (const std::string& value : *end) out.VarBytes(value);
  }
  return bytes;
}

Result<KeyRange> DecodeKeyRange(Bytes bytes) {
  ByteReader in(bytes);
  KeyRange range;
  for (KeyValues* end : {&range.after, &range.through}) {
    end->resize(in.U8());
    for (std::string& value : *end) value = in.VarBytes();
  }
  if (!in.finished()) return UnreadableCopy();
  return range;
}

}  // namespace binrelay
