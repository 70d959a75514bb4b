#include "apply/stream/schemas/ddl_scan.h"

#include <algorithm>

#include "apply/schema/names.h"
#include "apply/schema/syntax.h"
#include "base/text.h"
#include "protocol/binlog/control_events.h"
#include "protocol/binlog/payload_reader.h"
#include "protocol/wire/server_version.h"
#include "relaystore/read/gtid_start.h"

namespace binrelay {
namespace {

// Spares the parser nearly all statements of a busy server.
bool IsPlainlyNoDdl(Bytes sql) {
  const Bytes verb(sql.begin(), std::ranges::find_if_not(sql, IsLetter));
  return schema::IsAmong(verb, "BEGIN COMMIT ROLLBACK SAVEPOINT XA INSERT UPDATE DELETE REPLACE");
}

// Statements on accounts, which may hold a password's hash, are among those left out.
bool BearsOnDefinitions(const Statement& statement) {
  using enum StatementKind;
  const StatementKind kind = statement.kind;
  if (kind == kRows)  // CREATE TABLE ... SELECT
    return statement.syntax->row_ops.empty() && !statement.objects.empty();
  return kind <= kDropIndex || kind == kTrigger || kind == kUnknown;
}

class DdlScanner {
 public:
  DdlScanner(StoreReader& reader, Place from, const std::function<bool()>& should_pause)
      : reader_(reader), should_pause_(should_pause), found_{.end = from} {}

  Result<ScannedDdl> Run(const StoreView& view, Place until) {
    for (std::size_t i = view.IndexOf(found_.end.segment).value_or(view.size()); i < view.size();) {
      file_ = view[i].get();
      const bool is_last = file_->id() == until.segment;
      const FilePos end = is_last ? until.offset : file_->end;
      TRY(ScanFile(end));
      if (is_last || offset() < end || ++i == view.size()) break;
      Enter(*view[i]);
      if (IsPaused()) break;
    }
    return std::move(found_);
  }

 private:
  FilePos& offset() { return found_.end.offset; }
  bool IsPaused() const { return should_pause_ && should_pause_(); }

  // The break comes before all that is in the file, a seed at its very start included.
  void Enter(const Segment& next) {
    if (next.id() != file_->id().next() || IsAfterGap(*file_, next))
      found_.events.push_back({SchemaEvent::Kind::kBreak, {next.id(), FilePos()}});
    found_.end = {next.id(), kFirstEventPos};
  }

  Status ScanFile(FilePos end) {
    if (offset() >= end) return Status::Ok();
    const Result<Frames> frames = reader_.FramesOf(*file_);
    if (!frames.ok()) return SkipUnreadable(frames.status(), end);
    has_rows_ = false;
    for (auto at = FrameAt(*frames, offset()); at != frames->end() && offset() < end; ++at) {
      const Frame& frame = **at;
      const bool is_whole = frame.kind == Frame::Kind::kWhole;
      const FilePos frame_end = std::min(frame.end, end);
      // DDL comes before any rows of its transaction.
      const bool has_no_ddl = has_rows_ || (is_whole && frame.tables);
      if (!has_no_ddl || frame.kind == Frame::Kind::kLost) TRY(ScanEvents(frame_end));
      offset() = frame_end;
      has_rows_ = has_rows_ && frame.kind == Frame::Kind::kContinues;
      if (is_whole && IsPaused()) return Status::Ok();
    }
    return ScanEvents(end);
  }

  Status ScanEvents(FilePos end) {
    while (offset() < end) {
      const Result<Chunk> chunk = reader_.Read(*file_, offset());
      if (!chunk.ok()) return SkipUnreadable(chunk.status(), end);
      if (chunk->start > offset()) return SkipUnreadable(Status::NotFound("not stored"), end);
      Bytes events = chunk->From(offset()).events;
      do {
        const std::optional<Event> event = TakeEvent(events, file_->header->checksummed);
        const Status noted = event ? OnEvent(*event) : Status::Corrupt("an event is malformed");
        if (!noted.ok()) return SkipUnreadable(noted, end);
        offset() += event->size();
      } while (!events.empty() && offset() < end);
    }
    return Status::Ok();
  }

  Status SkipUnreadable(const Status& why, FilePos end) {
    if (why.code() == Status::Code::kIo) return why;
    found_.events.push_back({SchemaEvent::Kind::kUnread, found_.end, {file_->id(), end}});
    offset() = end;
    gtid_event_.clear();
    has_rows_ = false;
    return Status::Ok();
  }

  Status OnEvent(const Event& event) {
    using enum EventType;
    const EventType type = event.type();
    if (IsGtidEvent(type)) {
      transaction_ = found_.end;
      gtid_event_ = event.bytes();
      has_rows_ = false;
    }
    if (type == kTableMap) has_rows_ = true;
    if (type == kIncident) found_.events.push_back({SchemaEvent::Kind::kBreak, found_.end});
    if (type == kTransactionPayload) return OnPayload(event);
    return type == kQuery || type == kCompressedQuery ? OnQuery(event) : Status::Ok();
  }

  Status OnPayload(const Event& payload) {
    TRY(payload_.Open(payload));
    while (true) {
      TRY_ASSIGN(const std::optional<Event> event, payload_.Next());
      if (!event || event->type() == EventType::kTableMap) return Status::Ok();
      if (event->type() == EventType::kQuery) TRY(OnQuery(*event));
    }
  }

  Status OnQuery(const Event& event) {
    TRY_ASSIGN(const QueryEvent query, ParseQueryEvent(event));
    if (event.type() == EventType::kQuery && IsPlainlyNoDdl(query.sql)) return Status::Ok();
    const Flavor flavor = file_->epoch().origin.flavor;
    TRY_ASSIGN(StatementEvent logged, ParseStatementEvent(event, flavor == Flavor::kMariaDb));
    TRY_ASSIGN(const bool is_repeated, IsRepeated());
    if (logged.is_tentative || is_repeated) return Status::Ok();
    TRY_ASSIGN(const FormatDescription format,
               ParseFormatDescription(Event(file_->header->format_description(), true)));
    logged.server_version = VersionNumber(format.server_version);
    const Result<Statement> parsed = Statement::Parse(logged, flavor);
    if (parsed.ok() && !BearsOnDefinitions(*parsed)) return Status::Ok();
    found_.events.push_back({.place = gtid_event_.empty() ? found_.end : transaction_,
                             .flavor = flavor,
                             .statement = std::move(logged)});
    return Status::Ok();
  }

  Result<bool> IsRepeated() const {
    if (gtid_event_.empty()) return false;
    TRY_ASSIGN(const GtidEvent begin,
               ParseGtidEvent(Event(gtid_event_, file_->header->checksummed)));
    std::optional<GtidFilter> nothing_else;
    return begin.gtid ? AlreadyHas(nothing_else, *file_->header, *begin.gtid) : false;
  }

  StoreReader& reader_;
  const std::function<bool()>& should_pause_;
  ScannedDdl found_;
  const Segment* file_ = nullptr;
  PayloadReader payload_;

  // Of the transaction being read. Few need their GTID, so it is parsed only then.
  Place transaction_;
  std::string gtid_event_;
  bool has_rows_ = false;
};

}  // namespace

Result<ScannedDdl> ScanForDdl(StoreReader& reader, const StoreView& view, Place from, Place until,
                              const std::function<bool()>& should_pause) {
  return DdlScanner(reader, from, should_pause).Run(view, until);
}

}  // namespace binrelay
