#include "relaystore/format/journal.h"

#include "relaystore/format/record.h"

namespace binrelay {
namespace {

// Syncing bytes that a file already has needs no update of its metadata, so it grows in steps.
constexpr std::size_t kGrowthBytes = std::size_t{64} << 10;

std::string EncodeHeader(const JournalHeader& header) {
  std::string payload;
  ByteWriter out(payload);
  header.base.WriteSummary(out);
  header.unlogged.Write(out);
  return EncodeRecord(RecordKind::kJournalHeader, payload);
}

bool HasLaterRecord(Bytes rest) {
  // Looking for the magic and the kind first keeps this linear on ordinary data.
  for (std::size_t at = rest.find("bR", 9); at != Bytes::npos; at = rest.find("bR", at + 1)) {
    if (StartsWithRecord(rest.substr(at - 8), RecordKind::kJournalEvents)) return true;
  }
  return false;
}

// Encrypted events are tied to their journal's header, and to how many bytes came before them.
std::string PlaceOfEvents(Bytes header, std::size_t bytes_before) {
  std::string place(header);
  ByteWriter(place).U64(bytes_before);
  return place;
}

Result<Journal> ParseJournal(Bytes rest, const Cipher& cipher) {
  TRY_ASSIGN(const Bytes header, TakeRecord(rest, RecordKind::kJournalHeader));
  Journal journal;
  if (header.empty()) return journal;
  ByteReader in(header);
  journal.header.base = Segment::ReadSummary(in);
  journal.header.unlogged = GtidSet::Read(in);
  if (!in.finished()) return Status::Corrupt("the journal's header is malformed");
  while (StartsWithRecord(rest, RecordKind::kJournalEvents)) {
    const Result<std::string> events = TakeRecord(rest, RecordKind::kJournalEvents, cipher,
                                                  PlaceOfEvents(header, journal.events.size()));
    if (IsLoss(events.status())) {
      journal.damage = events.status();
      return journal;
    }
    TRY(events.status());
    journal.events += *events;
  }
  if (HasLaterRecord(rest)) journal.damage = Status::Corrupt("a record fails its checksum");
  return journal;
}

Result<Journal> ReadOnce(const StoreFolder& folder) {
  TRY_ASSIGN(const std::string contents, ReadFile(folder.fs(), folder.JournalPath()));
  Result<Journal> journal = ParseJournal(contents, folder.cipher());
  if (!journal.ok()) return journal.status().In(folder.JournalPath());
  journal->damage = journal->damage.In(folder.JournalPath());
  return journal;
}

}  // namespace

Result<Journal> ReadJournal(const StoreFolder& folder) {
  // A read that a running relay's appends overtake looks like damage, but not twice at one place.
  TRY_ASSIGN(Journal journal, ReadOnce(folder));
  while (!journal.damage.ok()) {
    TRY_ASSIGN(Journal again, ReadOnce(folder));
    if (again.events == journal.events) return again;
    journal = std::move(again);
  }
  return journal;
}

Status JournalWriter::Begin() {
  return SaveRecord(folder_.fs(), folder_.JournalPath(), RecordKind::kJournalHeader, "");
}

Status JournalWriter::Commit(const JournalHeader& header, Bytes events) {
  std::string header_record = EncodeHeader(header);
  const bool extends = file_ != nullptr && header_record == header_record_;
  header_record_ = std::move(header_record);
  Status status = extends ? Append(events.substr(event_bytes_)) : Replace(events);
  event_bytes_ = events.size();
  if (!status.ok()) file_ = nullptr;
  return status;
}

std::string JournalWriter::EncodeEvents(Bytes events, std::size_t bytes_before) const {
  const Bytes header = Bytes(header_record_).substr(kRecordHeaderBytes);
  return EncodeRecord(RecordKind::kJournalEvents, events, folder_.cipher(),
                      PlaceOfEvents(header, bytes_before));
}

Status JournalWriter::Replace(Bytes events) {
  std::string contents = header_record_;
  if (!events.empty()) contents += EncodeEvents(events, 0);
  TRY_ASSIGN(file_, ReplaceFile(folder_.fs(), folder_.JournalPath(), contents));
  end_ = allocated_ = StoredOffset{contents.size()};
  return Status::Ok();
}

Status JournalWriter::Append(Bytes events) {
  if (events.empty()) return Status::Ok();
  std::string record = EncodeEvents(events, event_bytes_);
  const StoredOffset at = std::exchange(end_, end_ + record.size());
  if (end_ > allocated_) {
    allocated_ = end_ + (kGrowthBytes - end_.value % kGrowthBytes);
    record.resize(allocated_ - at);
  }
  TRY(file_->Write(at, record));
  return file_->Sync();
}

}  // namespace binrelay
