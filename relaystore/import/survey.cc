#include "relaystore/import/survey.h"

#include <fmt/core.h>

namespace binrelay {
namespace {

// A Rotate event is all that a file says of its own name.
Status CheckRotate(const Event& event, const std::string& name) {
  TRY_ASSIGN(const Position next, ParseRotate(event));
  if (NextBinlogName(name) == next.file) return Status::Ok();
  return Status::Corrupt(
      fmt::format("the file has been renamed: its last event shows that it is the file before {}. "
                  "Give it the name that the server gave it",
                  next.file));
}

Status Take(const Event& event, FilePos end, TransactionTracker& tracker, Survey& survey) {
  const Result<TransactionTracker::Role> role = tracker.OnEvent(event);
  if (!role.ok()) {
    return role.status().In(
        fmt::format("the file is damaged at position {}", survey.events_end.value));
  }
  if (*role == TransactionTracker::Role::kBegins) {
    const std::optional<Gtid>& gtid = tracker.transaction().gtid;
    if (gtid && event.server_id() == survey.opening().server_id) {
      survey.own_uuids.insert(gtid->origin.uuid);
    }
  } else if (*role == TransactionTracker::Role::kEnds) {
    survey.end.after.Add(tracker.transaction(), Place());
  }
  if (event.type() == EventType::kRotate) TRY(CheckRotate(event, survey.file.name));
  survey.end.closing = FileClosing::Of(event);
  survey.events_end = end;
  if (!tracker.inside()) survey.whole_end = end;
  return Status::Ok();
}

Status ReadThrough(Survey& survey) {
  TRY_ASSIGN(BinlogReader reader, BinlogReader::Open(survey.file));
  TRY_ASSIGN(survey.end.opening, FileOpening::Parse(reader.head()));
  survey.end.after.gtids = survey.opening().previous_gtids;
  survey.end.was_open = reader.was_in_use();
  survey.whole_end = survey.events_end = reader.offset();
  TransactionTracker tracker;
  while (true) {
    TRY_ASSIGN(const std::optional<Event> event, reader.Next());
    if (!event) break;
    TRY(Take(*event, reader.offset(), tracker, survey));
  }
  survey.has_unfinished_tail = reader.has_torn_event() || tracker.inside();
  if (!survey.has_unfinished_tail || reader.was_in_use()) return Status::Ok();
  return Status::Corrupt(fmt::format("the file is truncated: it ends inside the {} at position {}",
                                     tracker.inside() ? "transaction" : "event",
                                     survey.whole_end.value));
}

}  // namespace

Result<Survey> Survey::Of(BinlogFile file) {
  Survey survey{.file = std::move(file)};
  TRY(ReadThrough(survey).In(survey.file.label));
  return survey;
}

}  // namespace binrelay
