#include "apply/stream/stored_events.h"

namespace binrelay {

Result<std::optional<Event>> StoredEvents::Next() {
  if (unread_.events.empty()) {
    if (cursor_.ahead() != Cursor::Ahead::kEvents) return std::nullopt;
    TRY_ASSIGN(unread_, cursor_.Read());
  }
  // Each event's place depends on the one before, so the processor cannot fetch ahead by itself.
  constexpr std::size_t kAhead = 1024;
  if (unread_.events.size() > kAhead) __builtin_prefetch(unread_.events.data() + kAhead);
  const auto event = TakeEvent(unread_.events, cursor_.segment().header->checksummed);
  if (!event) return Status::Corrupt("a stored event is malformed in " + cursor_.segment().name());
  cursor_.Skip(event->size());
  return event;
}

Result<std::optional<Event>> UnpackedEvents::Next() {
  while (true) {
    if (in_payload_) {
      TRY_ASSIGN(const std::optional<Event> inner, payload_.Next());
      if (inner) return inner;
    }
    if (stored_.cursor().offset() >= end_) return std::nullopt;
    TRY_ASSIGN(const std::optional<Event> event, stored_.Next());
    in_payload_ = event && event->type() == EventType::kTransactionPayload;
    if (!in_payload_) return event;
    TRY(payload_.Open(*event));
  }
}

}  // namespace binrelay
