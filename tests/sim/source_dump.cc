#include "tests/sim/source_dump.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "protocol/binlog/transaction_events.h"
#include "protocol/wire/server_errors.h"

namespace binrelay::test {
namespace {

constexpr int kEventsPerBatch = 8;
constexpr Duration kUntilNewWrites = std::chrono::seconds(10);
constexpr std::size_t kCreatedField = 52;  // In the body of a Format_description.

Status Refusal(std::string text) {
  return Status::Server(er::kFatalReadingBinlog, std::move(text));
}

Status Truncated() { return Refusal("binlog truncated in the middle of event"); }

}  // namespace

SourceDump::SourceDump(Source& source, Source::Session& session, DumpRequest request)
    : source_(source),
      session_(session),
      request_(std::move(request)),
      history_(source.history()),
      semi_sync_(source.settings_.semi_sync && UserVariable(session, "rpl_semi_sync_slave")) {
  if (const auto state = UserVariable(session, "slave_connect_state")) {
    request_.gtids = *GtidSet::Parse(*state);
  }
}

Task<Status> SourceDump::Run() {
  Scheduler& scheduler = source_.stage_.scheduler;
  Channel& channel = session_.channel;
  RegisterReader();
  CO_TRY(request_.gtids ? LocateByGtids(*request_.gtids) : LocateByPosition());
  BeginFile();
  // A relay asks by GTID only to learn the first file's name.
  if (request_.gtids) co_return Status::Ok();

  const auto period = UserVariable(session_, "master_heartbeat_period").value_or("");
  const Duration heartbeat(ParseUnsigned(period).value_or(0) / 1000);
  while (!session_.is_replaced) {
    CO_TRY(ReadAcknowledgements());
    CO_TRY_ASSIGN(const bool has_more, &history_ == source_.history_ ? SendSome() : NoticeReset());
    if (!has_more && scheduler.Now() >= last_sent_ + heartbeat) {
      std::string event =
          Render({EventType::kHeartbeat, file().name}, {.checksummed = checksummed_});
      Overwrite(&event[event_field::kLogPos], static_cast<std::uint32_t>(offset_.value));
      if (checksummed_) RefreshChecksum(event);
      Send(event);
    }
    const bool has_sent = channel.buffered() > 0;
    CO_TRY(co_await channel.FlushAndKeepPace());
    if (!has_sent && !has_more) co_await channel.signal().Wait(last_sent_ + heartbeat);
  }
  if (!source_.is_mysql()) {
    co_return Status::Server(er::kMariaDbSameServerId,
                             "A slave with the same server_uuid/server_id is already connected");
  }
  co_return Refusal(
      "A replica with the same server_uuid/server_id as this replica has connected to the source");
}

// There is one relay, so any older dump is its own.
void SourceDump::RegisterReader() {
  if (!request_.blocks()) return;
  for (Source::Session& other : source_.sessions_) other.is_replaced = other.reading.has_value();
  source_.WakeDumps();
  const History* proven = std::exchange(source_.last_proof_, semi_sync_ ? nullptr : &history_);
  if (!semi_sync_) return;
  source_.stage_.trace.Note("dump request under semi-sync", request_.from.ToString());
  // No relay can notice a reset between its proof and its next request.
  Acknowledge(request_.from, proven == nullptr || proven == &history_);
}

Status SourceDump::LocateByPosition() {
  const Position& from = request_.from;
  const auto index = from.file.empty() ? source_.first_file_ : history_.FileNamed(from.file);
  if (!index || *index < source_.first_file_) {
    return Refusal("Could not find first log file name in binary log index file");
  }
  file_ = *index;
  offset_ = from.offset;
  if (offset_ >= kFirstEventPos && offset_ <= file().end()) return Status::Ok();
  return Refusal(source_.is_mysql()
                     ? "Client requested source to start replication from position > file size"
                     : "Client requested master to start replication from impossible position");
}

Status SourceDump::LocateByGtids(const GtidSet& gtids) {
  if (source_.is_mysql() && source_.gtid_mode_ != GtidMode::kOn) {
    return Refusal("The replication sender thread cannot start in AUTO_POSITION mode");
  }
  std::size_t had = 0;  // The transactions before the first that the client lacks.
  for (; had < history_.size(); ++had) {
    const std::optional<Gtid>& gtid = history_[had].gtid;
    if (!gtid) continue;
    const auto latest = gtids.Latest(gtid->origin.domain);
    if (source_.is_mysql() ? !gtids.Contains(*gtid) : !latest || latest->number < gtid->number)
      break;
  }
  file_ = had < history_.size() ? history_[had].file : history_.files().size() - 1;
  if (file_ >= source_.first_file_) return Status::Ok();
  return Refusal(source_.is_mysql()
                     ? "Cannot replicate because the source purged required binary logs"
                     : "Could not find GTID state requested by slave in any binlog files");
}

Result<bool> SourceDump::SendSome() {
  for (int count = 0; count < kEventsPerBatch; ++count) {
    if (offset_ == file().end()) {
      if (&file() == &history_.files().back()) return false;
      if (history_.IsTorn(file_)) {
        source_.stage_.trace.Note("dump ends at a torn event");
        return Truncated();
      }
      ++file_;
      offset_ = kFirstEventPos;
      BeginFile();
    }
    Bytes rest = Bytes(file().bytes).substr(offset_.value);
    const std::optional<Event> event = TakeEvent(rest, checksummed_);
    if (!event) return Truncated();
    const bool is_anonymous = event->type() == EventType::kAnonymousGtid;
    if (IsGtidEvent(event->type()) && source_.Withholds(is_anonymous)) {
      return Refusal(fmt::format("Cannot replicate {}transaction when @@GLOBAL.GTID_MODE = {}",
                                 is_anonymous ? "anonymous " : "GTID-",
                                 NameOf(source_.gtid_mode_)));
    }
    offset_ += event->size();
    const std::size_t sent = history_.CountBefore(file_, offset_);
    Send(event->bytes(), sent > source_.acknowledged_ && history_[sent - 1].file == file_ &&
                             history_[sent - 1].end() == offset_);
  }
  return true;
}

// A dump of the first file goes on with heartbeats until new writes give the reset away. A run may
// have no more of those, so time stands in for them.
Result<bool> SourceDump::NoticeReset() const {
  if (file_ > 0) return Refusal("could not find next log");
  const History& now = source_.history();
  const bool has_passed = now.files().size() > 1 || now.end().offset > offset_;
  if (!has_passed && source_.stage_.clock.Now() < source_.replaced_at_ + kUntilNewWrites)
    return false;
  if (source_.is_mysql()) return Refusal("I/O error reading log event");
  session_.channel.Write(EofPacket());
  return Status::Io("the dump has ended");
}

void SourceDump::BeginFile() {
  if (request_.blocks()) session_.reading = file_;
  const std::uint32_t server_id = source_.settings_.binlog.server_id;
  Draft rotate{.type = EventType::kRotate, .flags = event_flag::kArtificial};
  ByteWriter(rotate.body).U64(offset_.value).Raw(file().name);
  Send(Render(rotate, {.server_id = server_id, .checksummed = checksummed_}));
  checksummed_ = file().checksummed;
  if (offset_ == kFirstEventPos) return;
  Bytes head = file().head;
  const Event stored = *TakeEvent(head, true);
  Draft format{stored.type(), std::string(stored.body()), stored.flags()};
  Overwrite<std::uint32_t>(&format.body[kCreatedField], 0);
  Send(Render(format, {stored.timestamp(), server_id, 0, true}));
}

void SourceDump::Send(Bytes event, bool wants_ack) {
  last_sent_ = source_.stage_.clock.Now();
  if (!semi_sync_) return session_.channel.WriteEvent(event);
  std::string payload;
  ByteWriter(payload).U8(0).U8(0xef).U8(wants_ack ? 1 : 0).Raw(event);
  session_.channel.Write(payload);
}

Status SourceDump::ReadAcknowledgements() {
  while (true) {
    TRY_ASSIGN(const std::optional<Bytes> payload, session_.channel.TryRead());
    if (!payload) return Status::Ok();
    ByteReader in(*payload);
    const bool has_marker = in.U8() == 0xef;
    const FilePos offset{in.U64()};
    if (!semi_sync_ || !has_marker || !in.ok())
      source_.stage_.trace.Fail("a stray packet in a dump");
    const Position position{std::string(in.Rest()), offset};
    source_.stage_.trace.Note("acknowledgement", position.ToString());
    Acknowledge(position, true);
  }
}

void SourceDump::Acknowledge(const Position& position, bool is_promise) {
  const std::optional<std::size_t> file =
      position.file.empty() ? source_.first_file_ : history_.FileNamed(position.file);
  if (!file) return;
  const std::size_t count = history_.CountBefore(*file, position.offset);
  if (&history_ == source_.history_) source_.acknowledged_ = std::max(source_.acknowledged_, count);
  // What lies before the file is no promise: an operator may tell a relay to start there.
  if (is_promise && count > 0 && history_[count - 1].file == *file) {
    source_.on_acknowledged_(history_, count - 1);
  }
}

}  // namespace binrelay::test
