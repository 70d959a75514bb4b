#include "proxy/dump/dump.h"

#include <fmt/core.h>

#include "protocol/wire/replies.h"
#include "protocol/wire/server_errors.h"
#include "proxy/chain.h"
#include "proxy/dump/event_writer.h"
#include "proxy/dump/replay_gate.h"
#include "proxy/dump/start.h"
#include "relaystore/read/cursor.h"
#include "relaystore/read/seek.h"

namespace binrelay {
namespace {

// With its packet headers, a batch fits the 64 KiB that the kernel carries through TCP as one
// piece.
constexpr std::size_t kBatchBytes = std::size_t{56} << 10;
constexpr Duration kAheadRecheck = std::chrono::milliseconds(20);

Status CheckGtidMode(const DumpParameters& params, const SourceProfile& profile) {
  const std::string_view mode = profile.Get("gtid_mode");
  if (!params.request.gtids || params.flavor != Flavor::kMySql || mode == "ON") return Status::Ok();
  return DumpParameters::Refusal(
      fmt::format("The replication sender thread cannot start in AUTO_POSITION mode: this server "
                  "has GTID_MODE = {} instead of ON.",
                  mode));
}

// A replica that reconnects may leave a dead connection behind. As on a server, the newer one wins.
void RegisterReader(const DumpContext& context, const DumpParameters& params) {
  const bool is_mysql = params.flavor == Flavor::kMySql;
  const Status replaced =
      is_mysql ? params.MySqlRefusal(
                     "A replica with the same server_uuid/server_id as this replica "
                     "has connected to the source")
               : Status::Server(er::kMariaDbSameServerId,
                                "A slave with the same server_uuid/server_id is already connected");
  context.client.Update([&](ClientInfo& self) {
    self.server_id = params.request.server_id;
    self.uuid = params.uuid;
    self.by_gtid = params.request.gtids.has_value();
  });
  const std::uint32_t own_id = context.client.id();
  context.clients.DisconnectIf([&](const ClientInfo& other) {
    const bool by_uuid = is_mysql && !(params.uuid.empty() && other.uuid.empty());
    const bool is_same = by_uuid
                             ? other.uuid == params.uuid
                             : other.server_id == params.request.server_id && other.server_id != 0;
    return is_same && other.id != own_id ? replaced : Status::Ok();
  });
}

// Damage stops a replica. Any other failure to read may pass, so it gets an error that it retries.
Status AsDumpError(const Status& error) {
  if (error.ok() || error.code() == Status::Code::kServer) return error;
  if (error.code() == Status::Code::kIo) return Status::Server(er::kUnknown, error.ToString());
  return DumpParameters::Refusal(error.ToString());
}

Blocking BlockingOfStart(const StartQuery& query) {
  const StoreView& view = *query.view;
  if (!view[0]->is_archived) return Blocking::kOnDisk;
  const DumpRequest& request = query.params.request;
  if (const auto named = view.Named(request.from.file); !named.empty())
    return BlockingOf(*named.front());
  const bool has_archived =
      request.gtids && GtidFilter(query.params.flavor, *request.gtids)
                           .Covers(view[view.FirstLocal()]->header->before.gtids);
  return has_archived || !request.gtids ? Blocking::kOnDisk : Blocking::kOnNetwork;
}

// On success, `hold` keeps the start's file.
Task<Result<DumpStart>> AwaitStart(const DumpContext& context, const DumpParameters& params,
                                   Holds::Hold& hold) {
  Mirror& mirror = context.mirror;
  StartQuery query;
  query.params = params;
  query.asked = context.scheduler.Now();
  query.epoch_when_asked = mirror.view.Get()->live->epoch().number;
  query.assumed_epoch = context.info.assumed_epoch;
  query.reader = mirror.reader;
  query.is_replay = mirror.replay != nullptr;
  while (true) {
    hold.MoveTo(SegmentId());
    query.link = mirror.link.Get();
    query.view = mirror.view.Get();
    std::function<Result<std::optional<DumpStart>>()> find =
        [query, replay = mirror.replay]() -> Result<std::optional<DumpStart>> {
      if (replay == nullptr) return FindDumpStart(query);
      TRY_ASSIGN(DumpStart start, replay->Admit(query));
      return start;
    };
    Result<std::optional<DumpStart>> start =
        co_await RunOffLoop(context.scheduler, std::move(find), BlockingOfStart(query));
    if (!start.ok()) co_return AsDumpError(start.status());
    hold.MoveTo(*start ? (*start)->place.segment : query.view->live->id());
    if (*start) co_return **std::move(start);

    if (query.link->source_status == nullptr || query.link->source_status->as_of < query.asked)
      mirror.status_wanted.Notify();
    const Instant earliest = context.scheduler.Now() + kAheadRecheck;
    const auto unchanged = [&] {
      return query.view == mirror.view.Get() && query.link == mirror.link.Get();
    };
    while (context.scheduler.Now() < earliest || unchanged()) {
      CO_TRY(context.channel.Discard());
      co_await context.channel.signal().Wait(context.scheduler.Now() < earliest ? earliest
                                                                                : kNever);
    }
  }
}

// Sends the store to one consumer, from its start to the live end and onwards.
class Sender {
 public:
  Sender(const DumpContext& context, const DumpParameters& params, const DumpStart& start,
         Holds::Hold& hold)
      : context_(context),
        params_(params),
        hold_(hold),
        cursor_(context.mirror.reader, context.mirror.view.Get(), start.place),
        writer_(context.channel, params, context.info.identity.server_id, start.filter,
                context.mirror.replay.get()),
        last_sent_(context.scheduler.Now()) {}

  Task<Status> Run(const DumpStart& start) {
    CO_TRY(AsDumpError(writer_.BeginFile(cursor_.segment(), start)));
    context_.log.Info(fmt::format("server id {} reads by {} from {}", params_.request.server_id,
                                  params_.request.gtids ? "GTID" : "position",
                                  writer_.position().ToString()));
    while (true) {
      CO_TRY(context_.channel.Discard());
      CO_TRY(AsDumpError(cursor_.Refresh(context_.mirror.view.Get())));
      const Cursor::Ahead ahead = cursor_.ahead();
      if (ahead == Cursor::Ahead::kEvents) {
        CO_TRY(co_await SendFrame());
      } else if (ahead == Cursor::Ahead::kNextFile) {
        CO_TRY(AsDumpError(EnterNextFile()));
      } else if (params_.request.blocks()) {
        CO_TRY(co_await Idle());
      } else {
        writer_.ReportSkipped();
        context_.channel.Write(EofPacket());
        co_return Status::Ok();
      }
    }
  }

 private:
  Task<Status> SendFrame() {
    if (MayMeetAbandonedTail()) {
      CO_TRY(AsDumpError(co_await SkipAbandonedTail()));
      if (cursor_.ahead() != Cursor::Ahead::kEvents) co_return Status::Ok();
    }
    Result<Chunk> chunk = co_await cursor_.Read(context_.scheduler);
    CO_TRY(AsDumpError(chunk.status()));
    cursor_.Skip(chunk->events.size());
    while (!chunk->events.empty()) {
      batch_time_ = WallTime(std::chrono::seconds(Event(chunk->events, false).timestamp()));
      CO_TRY(AsDumpError(writer_.WriteSome(*chunk, kBatchBytes)));
      const bool has_more = !chunk->events.empty() || cursor_.ahead() != Cursor::Ahead::kNothing;
      CO_TRY(co_await Flush(has_more));
      if (has_more) co_await context_.channel.signal().Yield();
    }
    // The consumer's position is the source's, so every byte has been sent or knowingly skipped.
    BINRELAY_ASSERT(writer_.position().offset == cursor_.offset());
    co_return Status::Ok();
  }

  // After a crash, MariaDB leaves the start of a transaction in its file and uses the GTID again.
  // A replica by position rolls that start back, but one by GTID would stop at the next GTID.
  bool MayMeetAbandonedTail() const {
    return params_.flavor == Flavor::kMariaDb && params_.request.gtids &&
           cursor_.segment().id() != cursor_.view().live->id();
  }

  Task<Status> SkipAbandonedTail() {
    const Segment& file = cursor_.segment();
    if (whole_end_.segment != file.id()) {
      std::function<Result<FilePos>()> find = [reader = context_.mirror.reader, file] {
        return WholeEnd(*reader, file);
      };
      CO_TRY_ASSIGN(const FilePos end,
                    co_await RunOffLoop(context_.scheduler, std::move(find), BlockingOf(file)));
      whole_end_ = {file.id(), end};
    }
    if (cursor_.offset() >= whole_end_.offset) cursor_.Skip(file.end - cursor_.offset());
    co_return Status::Ok();
  }

  Task<Status> Idle() {
    writer_.ReportSkipped();
    CO_TRY(co_await Flush(false));
    // The store may have grown while the flush waited.
    if (context_.mirror.view.Get().get() != &cursor_.view()) co_return Status::Ok();
    co_await context_.channel.signal().Wait(NextHeartbeat());
    co_return Status::Ok();
  }

  // Also keeps the consumer from timing out during a long run of skipped transactions.
  Task<Status> Flush(bool has_more) {
    Channel& channel = context_.channel;
    const Instant now = context_.scheduler.Now();
    if (channel.buffered() == 0 && now >= NextHeartbeat()) writer_.WriteHeartbeat();
    const std::size_t bytes = channel.buffered();
    channel.Flush();
    const bool was_behind = std::exchange(is_behind_, has_more || channel.is_congested());
    if (bytes > 0 || is_behind_ || was_behind) {
      context_.client.Update([this](ClientInfo& self) {
        self.sent = writer_.position();
        self.behind_at = is_behind_ ? std::optional(batch_time_) : std::nullopt;
      });
    }
    if (bytes > 0) last_sent_ = now;
    context_.sent_bytes += bytes;
    return channel.FlushAndKeepPace();
  }

  Instant NextHeartbeat() const {
    return params_.heartbeat == Duration(0) ? kNever : last_sent_ + params_.heartbeat;
  }

  Status EnterNextFile() {
    TRY(CheckMayCross(cursor_.segment(), cursor_.next_file()));
    TRY(cursor_.EnterNextFile());
    hold_.MoveTo(cursor_.segment().id());
    return writer_.BeginFile(cursor_.segment(),
                             {.place = {cursor_.segment().id(), kFirstEventPos}});
  }

  Status CheckMayCross(const Segment& file, const Segment& next) const {
    const bool is_gap = IsAfterGap(file, next);
    if (next.epoch() == file.epoch() || (params_.request.gtids && !is_gap)) return Status::Ok();
    return DumpParameters::Refusal(fmt::format(
        "{} {}:{}. {}", kEndOfEpochMessage, file.name(), file.end.value,
        is_gap ? "There is a gap after this position, so transactions may be missing: an operator "
                 "told the relay to follow a source whose binlog does not continue from here. Set "
                 "up this consumer again from a new backup or snapshot"
               : "It was a failover. File positions do not carry over, because the new source has "
                 "its own binlog files. Connect by GTID"));
  }

  const DumpContext& context_;
  const DumpParameters& params_;
  Holds::Hold& hold_;
  Cursor cursor_;
  EventWriter writer_;
  Instant last_sent_;
  WallTime batch_time_ = context_.scheduler.WallNow();
  bool is_behind_ = false;
  Place whole_end_;  // Of the last closed file that was asked about.
};

}  // namespace

Task<Status> ServeDump(const DumpContext& context, const DumpParameters& params) {
  CO_TRY(CheckGtidMode(params, *context.mirror.profile.Get()));
  RegisterReader(context, params);
  Holds::Hold hold(context.mirror.holds,
                   fmt::format("the reader with server id {}", params.request.server_id));
  CO_TRY_ASSIGN(const DumpStart start, co_await AwaitStart(context, params, hold));
  Sender sender(context, params, start, hold);
  co_return co_await sender.Run(start);
}

}  // namespace binrelay
