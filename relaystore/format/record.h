#pragma once

// The envelope of all metadata in a store: XXH3 of the rest 8, magic 2, format version 1, kind 1,
// payload length 4, payload. docs/storage-format.md describes the payloads.

#include <cstdint>
#include <string>

#include "base/bytes.h"
#include "base/status.h"
#include "relaystore/file_system.h"

namespace binrelay {

inline constexpr std::uint8_t kFormatVersion = 1;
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
};

std::string EncodeRecord(RecordKind kind, Bytes payload);

// Splits a record off `input` and returns its payload. Damage gives Code::kCorrupt; a sound record
// of a later format version gives Code::kInvalid, which no caller may treat as damage.
Result<Bytes> TakeRecord(Bytes& input, RecordKind kind);

// The same from a file, advancing `at`.
Result<std::string> ReadRecord(File& file, StoredOffset& at, RecordKind kind);

// For files that are one record.
Status SaveRecord(FileSystem& fs, const std::string& path, RecordKind kind, Bytes payload);
Result<std::string> LoadRecord(FileSystem& fs, const std::string& path, RecordKind kind);

// Whether an error means that something stored is damaged or missing, and not merely unreadable.
inline bool IsLoss(const Status& status) {
  return status.code() == Status::Code::kCorrupt || status.code() == Status::Code::kNotFound;
}

}  // namespace binrelay
