#pragma once

// The envelope of all metadata in a store: XXH3 of the rest 8, magic 2, format version 1, kind 1,
// payload length 4, payload. docs/storage-format.md describes the payloads.

#include <cstdint>
#include <string>

#include "base/bytes.h"
#include "base/status.h"
#include "relaystore/file_system.h"
#include "relaystore/keys/cipher.h"

namespace binrelay {

inline constexpr std::uint8_t kFormatVersion = 2;
inline constexpr std::size_t kRecordHeaderBytes = 16;

enum class RecordKind : std::uint8_t {
  kSegmentHeader = 1,
  kFrame = 2,
  kSummary = 3,
  kIndex = 4,
  kJournalHeader = 5,
  kJournalEvents = 6,
  kIdentity = 7,
  kProfile = 8,
  kAcceptance = 9,
  kKeyring = 10,
  kArchiveLocation = 11,
  kManifest = 12,
  kCatalogPage = 13,
  kSchemas = 14,
  kActivity = 15,
};

std::string EncodeRecord(RecordKind kind, Bytes payload);
// Encrypted for that place, if the cipher has keys.
std::string EncodeRecord(RecordKind kind, Bytes payload, const Cipher& cipher, Bytes place);

// Splits a record off `input` and returns its payload. Damage gives Code::kCorrupt; a sound record
// of a later format version gives Code::kInvalid, which no caller may treat as damage.
Result<Bytes> TakeRecord(Bytes& input, RecordKind kind);

// The same for a record that may be encrypted.
Result<std::string> TakeRecord(Bytes& input, RecordKind kind, const Cipher& cipher, Bytes place);
// The same from a file, advancing `at`.
Result<std::string> ReadRecord(File& file, StoredOffset& at, RecordKind kind,
                               const Cipher& cipher = {}, Bytes place = {});
// Whether `input` starts with a record of this kind that passes its checksum. Needs no key.
bool StartsWithRecord(Bytes input, RecordKind kind);

// For files that are one record.
Status SaveRecord(FileSystem& fs, const std::string& path, RecordKind kind, Bytes payload,
                  const Cipher& cipher = {});
Result<std::string> LoadRecord(FileSystem& fs, const std::string& path, RecordKind kind,
                               const Cipher& cipher = {});

// Whether an error means that something stored is damaged or missing, and not merely unreadable.
inline bool IsLoss(const Status& status) {
  return status.code() == Status::Code::kCorrupt || status.code() == Status::Code::kNotFound;
}

}  // namespace binrelay
