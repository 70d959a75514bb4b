#pragma once

// The events that begin and end transactions.

#include <cstdint>
#include <optional>
#include <string>

#include "base/status.h"
#include "base/time.h"
#include "protocol/binlog/event.h"
#include "protocol/binlog/gtid.h"

namespace binrelay {

inline bool IsGtidEvent(EventType type) {
  return type == EventType::kGtid || type == EventType::kAnonymousGtid ||
         type == EventType::kTaggedGtid || type == EventType::kMariaDbGtid;
}

namespace mariadb_gtid_flag {
inline constexpr std::uint8_t kStandalone = 0x01;  // One statement, with no COMMIT after it.
inline constexpr std::uint8_t kHasCommitId = 0x02;
inline constexpr std::uint8_t kXaPrepare = 0x40;
inline constexpr std::uint8_t kXaDecision = 0x80;
}  // namespace mariadb_gtid_flag

// The name of an XA transaction, as statements spell it: X'6162',X'',1.
using Xid = std::string;

struct GtidEvent {
  std::optional<Gtid> gtid;  // Nothing for an anonymous transaction.
  WallTime time;             // Of the commit where the server records it, else of the event.
  std::uint8_t mariadb_flags = 0;
  Xid mariadb_xid;
};

Result<GtidEvent> ParseGtidEvent(const Event& event);

// Whether this is an untagged MySQL GTID of that server, above `number`. Far faster than parsing.
inline bool IsGtidAbove(const Event& event, const Uuid& server, std::uint64_t number) {
  constexpr std::size_t kUuidAt = kEventHeaderBytes + 1, kNumberAt = kUuidAt + Uuid::kBytes;
  const char* const bytes = event.bytes().data();
  return event.type() == EventType::kGtid && event.size() >= kNumberAt + sizeof number &&
         std::memcmp(bytes + kUuidAt, server.octets.data(), Uuid::kBytes) == 0 &&
         Load<std::uint64_t>(bytes + kNumberAt) > number;
}

struct QueryEvent {
  Bytes database;
  Bytes sql;
  std::chrono::seconds duration{0};
};

Result<QueryEvent> ParseQueryEvent(const Event& event);

struct XaPrepareEvent {
  bool one_phase = false;  // It commits at once.
  Xid xid;
};

Result<XaPrepareEvent> ParseXaPrepareEvent(const Event& event);

}  // namespace binrelay
