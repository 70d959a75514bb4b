#include "protocol/binlog/transaction_tracker.h"

#include <fmt/core.h>

namespace binrelay {
namespace {

using Role = TransactionTracker::Role;

bool OnlyOccursBetween(EventType type) {
  return type == EventType::kFormatDescription || type == EventType::kRotate ||
         type == EventType::kStop || type == EventType::kPreviousGtids ||
         type == EventType::kGtidList;
}

bool OnlyOccursInside(EventType type) {
  return type == EventType::kQuery || type == EventType::kCompressedQuery ||
         type == EventType::kXid || type == EventType::kTableMap || type == EventType::kXaPrepare ||
         type == EventType::kTransactionPayload;
}

// Servers write transaction control statements themselves, always in this spelling.
bool IsXaStart(Bytes sql) { return sql.starts_with("XA START "); }

std::optional<Bytes> DecidedXid(Bytes sql) {
  for (const Bytes verb : {Bytes("XA COMMIT "), Bytes("XA ROLLBACK ")}) {
    if (sql.starts_with(verb)) return sql.substr(verb.size());
  }
  return std::nullopt;
}

Status Misplaced(const Event& event, std::string_view where) {
  return Status::Protocol(fmt::format("an event of type {} occurs {} a transaction",
                                      static_cast<int>(event.type()), where));
}

}  // namespace

Result<Role> TransactionTracker::OnEvent(const Event& event) {
  const EventType type = event.type();
  if (state_ == State::kBetween) {
    if (IsGtidEvent(type)) return Begin(event);
    if (OnlyOccursInside(type)) return Misplaced(event, "outside");
    return Role::kBetween;
  }
  switch (type) {
    case EventType::kQuery:
      return OnQuery(event);
    case EventType::kXid:
      return End();
    case EventType::kXaPrepare:
      return OnXaPrepare(event);
    case EventType::kTransactionPayload:
      return OnPayload(event);
    case EventType::kCompressedQuery:  // Control statements are too short to be compressed.
    case EventType::kIncident:
      return state_ == State::kStatement ? End() : Role::kInside;
    default:
      if (IsGtidEvent(type) || OnlyOccursBetween(type)) return Misplaced(event, "inside");
      return Role::kInside;
  }
}

Result<Role> TransactionTracker::Begin(const Event& event) {
  TRY_ASSIGN(GtidEvent begin, ParseGtidEvent(event));
  transaction_ = {.gtid = std::move(begin.gtid), .time = begin.time, .end_time = begin.time};
  if ((begin.mariadb_flags & mariadb_gtid_flag::kXaDecision) != 0) {
    transaction_.xa = Transaction::Xa::kDecides;
    transaction_.xid = std::move(begin.mariadb_xid);
  }
  const bool replaces_begin = event.type() == EventType::kMariaDbGtid &&
                              (begin.mariadb_flags & mariadb_gtid_flag::kStandalone) == 0;
  state_ = replaces_begin ? State::kBlock : State::kStatement;
  return Role::kBegins;
}

Result<Role> TransactionTracker::OnQuery(const Event& event) {
  TRY_ASSIGN(const QueryEvent query, ParseQueryEvent(event));
  if (state_ == State::kBlock) {
    return query.sql == "COMMIT" || query.sql == "ROLLBACK" ? End() : Role::kInside;
  }
  if (query.sql == "BEGIN" || IsXaStart(query.sql)) {
    state_ = State::kBlock;
    return Role::kInside;
  }
  if (const auto xid = DecidedXid(query.sql); xid && transaction_.xid.empty()) {
    transaction_.xa = Transaction::Xa::kDecides;
    transaction_.xid = *xid;
  }
  const WallTime ended{std::chrono::seconds(event.timestamp()) + query.duration};
  transaction_.end_time = std::max(transaction_.end_time, ended);
  return End();
}

Result<Role> TransactionTracker::OnXaPrepare(const Event& event) {
  TRY_ASSIGN(XaPrepareEvent prepare, ParseXaPrepareEvent(event));
  if (!prepare.one_phase) {
    transaction_.xa = Transaction::Xa::kPrepares;
    transaction_.xid = std::move(prepare.xid);
  }
  return End();
}

// A payload holds the whole rest of its transaction. Only an XA transaction is unpacked further
// than its first event, to learn whether it stays prepared.
Result<Role> TransactionTracker::OnPayload(const Event& event) {
  TRY(payload_.Open(event));
  TRY_ASSIGN(std::optional<Event> inner, payload_.Next());
  if (!inner) return Status::Protocol("malformed Transaction_payload event: it holds no event");
  if (inner->type() != EventType::kQuery) return End();
  TRY_ASSIGN(const QueryEvent first, ParseQueryEvent(*inner));
  if (!IsXaStart(first.sql)) return End();
  while (inner && inner->type() != EventType::kXaPrepare) {
    TRY_ASSIGN(inner, payload_.Next());
  }
  return inner ? OnXaPrepare(*inner) : End();
}

Role TransactionTracker::End() {
  state_ = State::kBetween;
  return Role::kEnds;
}

}  // namespace binrelay
