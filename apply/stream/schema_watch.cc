#include "apply/stream/schema_watch.h"

#include <map>
#include <optional>

#include "protocol/binlog/control_events.h"
#include "protocol/binlog/transaction_events.h"

namespace binrelay {
namespace {

bool IsAnyQueryEvent(const Event& event) {
  return event.type() == EventType::kQuery || event.type() == EventType::kCompressedQuery;
}

bool IsBeginOrCommit(const Event& event) {
  const Result<QueryEvent> query = ParseQueryEvent(event);
  return query.ok() && (query->sql == "BEGIN" || query->sql == "COMMIT");
}

}  // namespace

void SchemaWatch::Reset() {
  session_ = {};
  may_have_rows_ = false;
}

void SchemaWatch::Note(const Event& event) {
  if (event.type() == EventType::kTableMap) {
    may_have_rows_ = may_have_rows_ || IsWatched(event);
  } else if (event.type() == EventType::kTransactionPayload) {
    may_have_rows_ = true;
  } else if (session_.id == 0) {
    session_ = {event.server_id(), IsAnyQueryEvent(event) ? ByteReader(event.body()).U32() : 0};
  }
}

Status SchemaWatch::Preview(const StoredEvents& from, FilePos end) {
  bool is_all_watched = false;
  if (may_have_rows_) {
    const bool is_mariadb = from.cursor().segment().epoch().origin.flavor == Flavor::kMariaDb;
    // What cannot be read is for the decoder to report, at a place that an operator can skip.
    const Result<bool> shown = ShowRows({from, end, payload_}, is_mariadb);
    if (!shown.ok() && shown.status().code() != Status::Code::kProtocol) return shown.status();
    is_all_watched = shown.ok() && *shown;
  }
  observer_.OnPreviewed(session_, is_all_watched);
  return Status::Ok();
}

Status SchemaWatch::EnterFile(const Segment& file) {
  const Event first(file.header->format_description(), true);
  TRY_ASSIGN(const FormatDescription format, ParseFormatDescription(first));
  if (format.created != 0) observer_.OnServerStart(first.server_id());
  return Status::Ok();
}

bool SchemaWatch::IsWatched(const Event& table_map) const {
  ByteReader in(table_map.body());
  in.Skip(8);  // The table's id, and flags.
  return in.Take(in.U8()) == schema_;
}

Result<bool> SchemaWatch::ShowRows(UnpackedEvents events, bool is_mariadb) {
  std::map<std::uint64_t, std::shared_ptr<const TableMap>> tables;
  bool has_other = false;
  while (true) {
    TRY_ASSIGN(const std::optional<Event> event, events.Next());
    if (!event) return !tables.empty() && !has_other;
    Note(*event);
    if (IsAnyQueryEvent(*event)) has_other = has_other || !IsBeginOrCommit(*event);
    if (event->type() == EventType::kTableMap && IsWatched(*event)) {
      TRY_ASSIGN(TableMap map, ParseTableMap(*event, is_mariadb));
      tables[TableIdOf(*event)] = std::make_shared<const TableMap>(std::move(map));
    }
    if (!RowOpOf(event->type())) continue;
    const auto table = tables.find(TableIdOf(*event));
    if (table == tables.end()) {
      has_other = true;
      continue;
    }
    TRY(rows_.Open(*event, *table->second));
    while (true) {
      TRY_ASSIGN(const bool has_row, rows_.Next());
      if (!has_row) break;
      observer_.OnWatchedRow({rows_.op(), table->second, rows_.before(), rows_.after(), false},
                             session_);
    }
  }
}

}  // namespace binrelay
