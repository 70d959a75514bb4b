#pragma once

// The journal is the store's commit record. Its header names the live segment and how far that is
// sealed; the records after it hold the whole transactions that follow, uncompressed. Whatever the
// segment files hold beyond what the journal names is not part of the store.

#include <memory>
#include <string>

#include "relaystore/format/segment.h"
#include "relaystore/store_folder.h"

namespace binrelay {

struct JournalHeader {
  Segment base;      // The live segment's summary, up to its last sealed kWhole frame.
  GtidSet unlogged;  // See StoreView.
};

struct Journal {
  JournalHeader header;
  std::string events;
  // Not OK if an unreadable record has a sound one after it. An unreadable last record is a write
  // that was never completed, so it was never promised.
  Status damage;

  // False from the store's first write until its first commit.
  bool has_commit() const { return header.base.header != nullptr; }
};

Result<Journal> ReadJournal(const StoreFolder& folder);

class JournalWriter {
 public:
  explicit JournalWriter(StoreFolder folder) : folder_(std::move(folder)) {}

  // Records that nothing is committed yet, so that segments without a journal always mean a loss.
  Status Begin();
  // Makes this the durable state. Appends where it extends the last one, and otherwise replaces
  // the file, as it also does after any failure.
  Status Commit(const JournalHeader& header, Bytes events);

 private:
  std::string EncodeEvents(Bytes events, std::size_t bytes_before) const;
  Status Replace(Bytes events);
  Status Append(Bytes events);

  StoreFolder folder_;
  std::unique_ptr<File> file_;
  std::string header_record_;
  std::size_t event_bytes_ = 0;
  StoredOffset end_;
  StoredOffset allocated_;
};

}  // namespace binrelay
