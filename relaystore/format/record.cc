#include "relaystore/format/record.h"

#include <fmt/core.h>

#include "base/checksum.h"

namespace binrelay {
namespace {

constexpr Bytes kMagic = "bR";
constexpr std::size_t kChecksumField = 8;
constexpr std::size_t kKindField = 11;
constexpr std::size_t kLengthField = 12;
constexpr std::uint8_t kEncryptedBit = 0x80;

RecordKind Encrypted(RecordKind kind) {
  return static_cast<RecordKind>(static_cast<std::uint8_t>(kind) | kEncryptedBit);
}

bool StartsWithKind(Bytes input, RecordKind kind) {
  return input.size() > kKindField && static_cast<RecordKind>(input[kKindField]) == kind;
}

std::string PlaceOfKind(RecordKind kind, Bytes place) {
  return static_cast<char>(kind) + std::string(place);
}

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

std::string EncodeRecord(RecordKind kind, Bytes payload, const Cipher& cipher, Bytes place) {
  if (!cipher.encrypts()) return EncodeRecord(kind, payload);
  return EncodeRecord(Encrypted(kind), cipher.Encrypt(payload, PlaceOfKind(kind, place)));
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
  if (version > kFormatVersion) {
    return Status::Invalid(
        fmt::format("the file has format version {}, and this binrelay reads up to version {}; "
                    "upgrade binrelay",
                    version, kFormatVersion));
  }
  if (found != kind) return Status::Corrupt("a record is of the wrong kind");
  input.remove_prefix(size);
  return payload;
}

Result<std::string> TakeRecord(Bytes& input, RecordKind kind, const Cipher& cipher, Bytes place) {
  const bool is_encrypted = StartsWithKind(input, Encrypted(kind));
  TRY_ASSIGN(const Bytes payload, TakeRecord(input, is_encrypted ? Encrypted(kind) : kind));
  if (is_encrypted) return cipher.Decrypt(payload, PlaceOfKind(kind, place));
  return std::string(payload);
}

bool StartsWithRecord(Bytes input, RecordKind kind) {
  if (StartsWithKind(input, Encrypted(kind))) kind = Encrypted(kind);
  return StartsWithKind(input, kind) && TakeRecord(input, kind).ok();
}

Result<std::string> ReadRecord(File& file, StoredOffset& at, RecordKind kind, const Cipher& cipher,
                               Bytes place) {
  TRY_ASSIGN(std::string record, file.Read(at, kRecordHeaderBytes));
  TRY_ASSIGN(const StoredOffset end, file.End());
  if (record.size() == kRecordHeaderBytes) {
    const std::size_t size = kRecordHeaderBytes + Load<std::uint32_t>(&record[kLengthField]);
    if (at + size <= end) {
      TRY_ASSIGN(record, file.Read(at, size));
    }
  }
  Bytes input = record;
  TRY_ASSIGN(std::string payload, TakeRecord(input, kind, cipher, place));
  at += record.size();
  return payload;
}

Status SaveRecord(FileSystem& fs, const std::string& path, RecordKind kind, Bytes payload,
                  const Cipher& cipher) {
  return ReplaceFile(fs, path, EncodeRecord(kind, payload, cipher, {})).status();
}

Result<std::string> LoadRecord(FileSystem& fs, const std::string& path, RecordKind kind,
                               const Cipher& cipher) {
  TRY_ASSIGN(const std::string contents, ReadFile(fs, path));
  Bytes input = contents;
  Result<std::string> payload = TakeRecord(input, kind, cipher, {});
  if (!payload.ok()) return payload.status().In(path);
  if (!input.empty()) return Status::Corrupt("the file has extra bytes after its end").In(path);
  return payload;
}

}  // namespace binrelay
