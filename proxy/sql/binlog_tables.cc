#include "proxy/sql/binlog_tables.h"

#include <algorithm>

#include "protocol/binlog/describe.h"
#include "protocol/wire/server_errors.h"
#include "relaystore/read/seek.h"

namespace binrelay {
namespace {

Status EventsFailed(const std::string& why) {
  return Status::Server(er::kCommandFailed,
                        "Error when executing command SHOW BINLOG EVENTS: " + why);
}

// Yields the rows of one frame at a time.
class EventRows {
 public:
  EventRows(std::shared_ptr<StoreReader> reader, std::shared_ptr<const Segment> segment,
            EventRange range)
      : reader_(std::move(reader)), segment_(std::move(segment)), range_(std::move(range)) {}

  Result<std::vector<Row>> operator()() {
    std::vector<Row> rows;
    FilePos& offset = range_.from.offset;
    while (rows.empty() && range_.limit > 0 && offset < segment_->end) {
      const Result<Chunk> frame = reader_->Read(*segment_, offset);
      if (!frame.ok()) return EventsFailed(frame.status().ToString());
      Bytes events = frame->From(offset).events;
      while (const auto event = TakeEvent(events, segment_->header->checksummed)) {
        if (range_.skip > 0) {
          --range_.skip;
        } else if (range_.limit > 0) {
          --range_.limit;
          rows.push_back(RowOf(*event, offset));
        }
        offset += event->size();
      }
      offset = frame->end();
    }
    return rows;
  }

 private:
  Row RowOf(const Event& event, FilePos start) const {
    return {segment_->name(),
            std::to_string(start.value),
            std::string(EventTypeName(event.type())),
            std::to_string(event.server_id()),
            std::to_string((start + event.size()).value),
            DescribeEvent(event)};
  }

  std::shared_ptr<StoreReader> reader_;
  std::shared_ptr<const Segment> segment_;
  EventRange range_;
};

}  // namespace

ResultSet BinlogStatus(const SqlContext& context) {
  const Coordinates end = context.view->End();
  ResultSet status{{{"File"}, {"Position", true}, {"Binlog_Do_DB"}, {"Binlog_Ignore_DB"}},
                   {{end.position.file, std::to_string(end.position.offset.value), "", ""}}};
  if (context.is_mysql()) {
    status.columns.push_back({"Executed_Gtid_Set"});
    status.rows[0].emplace_back(end.gtids.ToString());
  }
  return status;
}

ResultSet BinaryLogs(const SqlContext& context) {
  const bool has_encrypted = context.is_mysql() && context.profile->version_number() >= 80014;
  ResultSet logs{{{"Log_name"}, {"File_size", true}}};
  if (has_encrypted) logs.columns.push_back({"Encrypted"});
  for (const auto& file : context.view->InEpoch(context.view->live->epoch().number)) {
    logs.rows.push_back({file->name(), std::to_string(file->end.value)});
    if (has_encrypted) logs.rows.back().emplace_back("No");
  }
  return logs;
}

Result<Answer> BinlogEvents(const EventRange& range, const SqlContext& context) {
  const StoreView::Segments files = context.view->InEpoch(context.view->live->epoch().number);
  const auto file = std::ranges::find_if(files, [&](const auto& segment) {
    return range.from.file.empty() || segment->name() == range.from.file;
  });
  if (file == files.end()) return EventsFailed("Could not find target log");
  EventRange clamped = range;
  clamped.from.offset = std::clamp(range.from.offset, kFirstEventPos, (*file)->end);
  const Result<bool> is_edge = IsEventEdge(*context.mirror.reader, **file, clamped.from.offset);
  if (!is_edge.ok()) return EventsFailed(is_edge.status().ToString());
  if (!*is_edge) return EventsFailed("Wrong offset or I/O error");
  const ResultSet heading{{{"Log_name"},
                           {"Pos", true},
                           {"Event_type"},
                           {"Server_id", true},
                           {"End_log_pos", true},
                           {"Info"}}};
  return Answer{.reply = heading, .more_rows = EventRows(context.mirror.reader, *file, clamped)};
}

}  // namespace binrelay
