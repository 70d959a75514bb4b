#pragma once

#include "protocol/binlog/payload_reader.h"
#include "relaystore/read/cursor.h"

namespace binrelay {

// A cursor that gives one event at a time. A copy reads on independently, so it can look ahead.
class StoredEvents {
 public:
  explicit StoredEvents(Cursor cursor) : cursor_(std::move(cursor)) {}

  Cursor& cursor() { return cursor_; }
  const Cursor& cursor() const { return cursor_; }
  Place place() const { return {cursor_.segment().id(), cursor_.offset()}; }

  // Valid until the next call. Nothing at the end of the file. May block.
  Result<std::optional<Event>> Next();

 private:
  Cursor cursor_;
  Chunk unread_;
};

// The events up to `end`, with those inside a compressed payload in place of it.
class UnpackedEvents {
 public:
  UnpackedEvents(StoredEvents from, FilePos end, PayloadReader& payload)
      : stored_(std::move(from)), end_(end), payload_(payload) {}

  // Valid until the next call.
  Result<std::optional<Event>> Next();

 private:
  StoredEvents stored_;
  FilePos end_;
  PayloadReader& payload_;
  bool in_payload_ = false;
};

}  // namespace binrelay
