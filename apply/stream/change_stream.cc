#include "apply/stream/change_stream.h"

#include <fmt/core.h>

#include "apply/stream/reasons.h"
#include "relaystore/read/gtid_start.h"

namespace binrelay {
namespace {

using Role = TransactionTracker::Role;

bool IsRollback(const Event& event) {
  if (event.type() != EventType::kQuery) return false;
  const Result<QueryEvent> query = ParseQueryEvent(event);
  return query.ok() && (query->sql == "ROLLBACK" || query->sql.starts_with("XA ROLLBACK "));
}

}  // namespace

ChangeStream::ChangeStream(std::shared_ptr<StoreReader> reader,
                           std::shared_ptr<const StoreView> view, const StreamStart& start)
    : reader_(std::move(reader)),
      view_(std::move(view)),
      events_(Cursor(reader_, view_, start.place)),
      mark_{.gtids = start.before.gtids, .had = start.had},
      prepared_(start.before.prepared_xa) {
  const Segment& file = events_.cursor().segment();
  mark_.EnterFile(file);
  mark_.position.offset = start.place.offset;
  had_.emplace(file.epoch().origin.flavor, start.had);
  had_->StartAt(mark_.gtids, view_->live->after.gtids);
  ForgetHadOnceCovered();
}

Status ChangeStream::Refresh(std::shared_ptr<const StoreView> view) {
  view_ = std::move(view);
  return events_.cursor().Refresh(view_);
}

Result<bool> ChangeStream::Step(ChangeHandler& handler) {
  const Cursor::Ahead ahead = events_.cursor().ahead();
  if (ahead == Cursor::Ahead::kNothing) {
    mark_.gtids.Add(view_->unlogged);
    return false;
  }
  if (ahead == Cursor::Ahead::kNextFile) {
    TRY(EnterNextFile(handler));
    return true;
  }
  TRY_ASSIGN(Survey survey, LookAhead(events_));
  if (survey.kind != Survey::Kind::kNothing) TRY(Pass(survey, handler));
  events_ = std::move(survey.after);
  mark_.position.offset = events_.cursor().offset();
  return true;
}

// How a transaction ends decides whether its rows count, so the end is read first.
Result<ChangeStream::Survey> ChangeStream::LookAhead(StoredEvents events) {
  using Kind = Survey::Kind;
  if (watch_) watch_->Reset();
  for (tracker_.Reset();;) {
    TRY_ASSIGN(const std::optional<Event> event, events.Next());
    if (!event) return Survey{.after = std::move(events)};  // The source crashed inside it.
    TRY_ASSIGN(const Role role, tracker_.OnEvent(*event));
    if (watch_) watch_->Note(*event);
    if (role == Role::kEnds) {
      return Survey{IsRollback(*event) ? Kind::kRolledBack : Kind::kCommitted,
                    tracker_.transaction(), std::move(events)};
    }
    if (role != Role::kBetween) continue;
    return Survey{event->type() == EventType::kIncident ? Kind::kIncident : Kind::kNothing,
                  {.time = WallTime(std::chrono::seconds(event->timestamp()))},
                  std::move(events)};
  }
}

Status ChangeStream::Pass(const Survey& survey, ChangeHandler& handler) {
  const Transaction& transaction = survey.transaction;
  const SegmentHeader& file = *events_.cursor().segment().header;
  TRY_ASSIGN(const bool is_repeated,
             transaction.gtid ? AlreadyHas(had_, file, *transaction.gtid) : false);
  bool has_ddl = false;
  if (!is_repeated) {
    TRY_ASSIGN(has_ddl, Deliver(survey, handler));
  }

  if (transaction.xa == Transaction::Xa::kPrepares) prepared_[transaction.xid] = events_.place();
  if (transaction.xa == Transaction::Xa::kDecides) prepared_.erase(transaction.xid);
  if (transaction.gtid) mark_.gtids.Add(*transaction.gtid);
  mark_.position.offset = survey.after.cursor().offset();
  ForgetHadOnceCovered();
  return is_repeated ? Status::Ok() : handler.OnSynced(mark_.position, mark_.gtids, has_ddl);
}

// Returns whether the transaction held DDL.
Result<bool> ChangeStream::Deliver(const Survey& survey, ChangeHandler& handler) {
  const Transaction& transaction = survey.transaction;
  if (watch_) TRY(watch_->Preview(events_, survey.after.cursor().offset()));
  SourceTransaction here = Here(transaction);
  here.end = survey.after.cursor().offset();
  TRY_ASSIGN(const bool is_wanted, handler.OnBegin(here));
  if (!is_wanted || survey.kind == Survey::Kind::kRolledBack) return false;
  if (transaction.xa == Transaction::Xa::kPrepares) return false;
  if (transaction.xa == Transaction::Xa::kDecides) return DeliverPrepared(transaction.xid, handler);
  return decoder_.Decode(events_, survey.after.cursor().offset(), handler);
}

Result<bool> ChangeStream::DeliverPrepared(const Xid& xid, ChangeHandler& handler) {
  const auto found = prepared_.find(xid);
  if (found == prepared_.end() || !view_->IndexOf(found->second.segment)) {
    TRY(decoder_.OnChangesMissing(
        {kXaPrepareMissing, fmt::format("the binlog commits the XA transaction {}, whose XA "
                                        "PREPARE is not stored, so its changes are missing",
                                        xid)}));
    return false;
  }
  const StoredEvents prepared(Cursor(reader_, view_, found->second));
  TRY_ASSIGN(const Survey survey, LookAhead(prepared));
  return decoder_.Decode(prepared, survey.after.cursor().offset(), handler);
}

Status ChangeStream::EnterNextFile(ChangeHandler& handler) {
  Cursor& cursor = events_.cursor();
  const Segment& next = cursor.next_file();
  const bool is_gap = IsAfterGap(cursor.segment(), next);
  if (is_gap) {
    SourceTransaction gap = Here({.time = next.header->before.latest_time});
    gap.is_gap = true;
    if (watch_) watch_->PreviewGap();
    TRY_ASSIGN(const bool is_wanted, handler.OnBegin(gap));
    if (is_wanted) {
      return Status(kHistoryGap,
                    "there is a gap: binrelay accept-history was used to accept binlogs that do "
                    "not continue the earlier ones");
    }
  } else {
    TRY(handler.OnSynced(mark_.position, mark_.gtids, true));
  }

  TRY(cursor.EnterNextFile());
  if (is_gap) {
    mark_ = {};
    had_.reset();
    prepared_.clear();
  }
  if (watch_) TRY(watch_->EnterFile(next));
  mark_.EnterFile(next);
  mark_.gtids.Add(next.header->before.gtids);
  return is_gap ? handler.OnSynced(mark_.position, mark_.gtids, true) : Status::Ok();
}

SourceTransaction ChangeStream::Here(const Transaction& transaction) const {
  return {transaction.gtid, mark_.position, events_.place(),
          std::max(transaction.time, transaction.end_time)};
}

void ChangeStream::ForgetHadOnceCovered() {
  if (!had_ || !mark_.gtids.Contains(mark_.had)) return;
  had_.reset();
  mark_.had = {};
}

}  // namespace binrelay
