#include "relaystore/format/record.h"

#include <fmt/core.h>

#include "base/checksum.h"

namespace binrelay {
namespace {

constexpr Bytes kMagic = "bR";
constexpr std::size_t kChecksumField = 8;
constexpr std::size_t kLengthField = 12;

}  // namespace

std::string EncodeRecord(RecordKind kind, Bytes payload) {
  std::string record;
  record.reserve(kRecordHeaderBytes + payload.size());
  ByteWriter out(record);
  out.Zeros(kChecksumField).Raw(kMagic).U8(kFormatVersion).U8(static_cast<std::uint8_t>(kind));
  out.U32(payload.size()).Raw(payload);
  Overwrite(record.data(), Xxh3(Bytes(record).substr(kChecksumField)));
  return record;
}

Result<Bytes> TakeRecord(Bytes& input, RecordKind kind) {
  ByteReader in(input);
  const std::uint64_t checksum = in.U64();
  const bool has_magic = in.Take(kMagic.size()) == kMagic;
  const std::uint8_t version = in.U8();
  const auto found = static_cast<RecordKind>(in.U8());
  const Bytes payload = in.Take(in.U32());
  if (!in.ok()) return Status::Corrupt("a record is cut short");
  const std::size_t size = kRecordHeaderBytes + payload.size();
  if (!has_magic || Xxh3(input.substr(kChecksumField, size - kChecksumField)) != checksum) {
    return Status::Corrupt("a record fails its checksum");
  }
  if (version != kFormatVersion) {
    return Status::Invalid(fmt::format(
        "it has format version {}, and this binrelay reads version {}; upgrade binrelay", version,
        kFormatVersion));
  }
  if (found != kind) return Status::Corrupt("a record is of the wrong kind");
  input.remove_prefix(size);
  return payload;
}

Result<std::string> ReadRecord(File& file, StoredOffset& at, RecordKind kind) {
  TRY_ASSIGN(std::string record, file.Read(at, kRecordHeaderBytes));
  TRY_ASSIGN(const StoredOffset end, file.End());
  if (record.size() == kRecordHeaderBytes) {
    const std::size_t size = kRecordHeaderBytes + Load<std::uint32_t>(&record[kLengthField]);
    if (at + size <= end) {
      TRY_ASSIGN(record, file.Read(at, size));
    }
  }
  Bytes input = record;
  TRY_ASSIGN(const Bytes payload, TakeRecord(input, kind));
  at += record.size();
  return std::string(payload);
}

Status SaveRecord(FileSystem& fs, const std::string& path, RecordKind kind, Bytes payload) {
  return ReplaceFile(fs, path, EncodeRecord(kind, payload)).status();
}

Result<std::string> LoadRecord(FileSystem& fs, const std::string& path, RecordKind kind) {
  TRY_ASSIGN(const std::string contents, ReadFile(fs, path));
  Bytes input = contents;
  const Result<Bytes> payload = TakeRecord(input, kind);
  if (!payload.ok()) return payload.status().In(path);
  if (!input.empty()) return Status::Corrupt("bytes follow its end").In(path);
  return std::string(*payload);
}

}  // namespace binrelay
