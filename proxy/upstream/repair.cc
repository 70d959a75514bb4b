#include "proxy/upstream/repair.h"

#include "protocol/binlog/control_events.h"
#include "protocol/wire/dump_stream.h"
#include "proxy/upstream/member.h"
#include "relaystore/write/segment_rebuilder.h"

namespace binrelay {
namespace {

using Kind = DumpStream::Item::Kind;

constexpr Duration kEventTimeout = std::chrono::seconds(60);

// Reads one of a server's files from its first event.
class FileDump {
 public:
  FileDump(Scheduler& scheduler, std::string name)
      : scheduler_(scheduler), name_(std::move(name)), stream_(false) {}

  // A relay is asked for the file that `origin` wrote.
  Task<Status> Start(Member& member, Origin origin) {
    DumpOptions options;
    options.from.file = name_;
    if (member.facts().is_relay()) {
      CO_TRY_ASSIGN(const auto files, co_await member.ListChainFiles());
      for (const ChainFile& file : files) {
        const bool is_it = file.end.file == name_ && file.epoch.origin.IsSameServer(origin);
        if (is_it) options.epoch_token = file.epoch.token;
      }
    }
    CO_TRY_ASSIGN(connection_, co_await member.StartDump(options));
    co_return Status::Ok();
  }

  // Nothing at the file's end. The event is borrowed until the next call.
  Task<Result<std::optional<Event>>> Next() {
    while (true) {
      const Instant deadline = scheduler_.Now() + kEventTimeout;
      CO_TRY_ASSIGN(const Bytes payload, co_await connection_->channel().Read(deadline));
      CO_TRY_ASSIGN(const DumpStream::Item item, stream_.OnPacket(payload));
      if (item.kind == Kind::kEnd || stream_.position().file != name_) co_return std::nullopt;
      if (item.kind == Kind::kEvent) co_return item.event;
    }
  }

 private:
  Scheduler& scheduler_;
  std::string name_;
  DumpStream stream_;
  std::unique_ptr<Connection> connection_;
};

Task<Result<std::string>> FetchHead(Scheduler& scheduler, Member& member, Origin origin,
                                    std::string name) {
  constexpr int kMostEvents = 3;  // Format_description, Start_encryption and Previous_gtids.
  FileDump dump(scheduler, name);
  CO_TRY(co_await dump.Start(member, origin));
  std::string head;
  for (int i = 0; i < kMostEvents; ++i) {
    CO_TRY_ASSIGN(const std::optional<Event> event, co_await dump.Next());
    if (!event) break;
    head += event->bytes();
    if (IsPreviousGtids(event->type())) co_return head;
  }
  co_return Status::Protocol(name + " does not say which GTIDs came before it");
}

// A server never changes a file once it has opened the next. So if it has the stored file that
// follows the lost ones, it has those very files too.
Task<Result<std::unique_ptr<SegmentRebuilder>>> StartLost(Scheduler& scheduler, Member& member,
                                                          const StoreFolder& folder,
                                                          const StoreView& view,
                                                          std::size_t previous, std::string name) {
  const Segment& next = *view[previous + 1];
  if (next.epoch() != view[previous]->epoch()) {
    co_return Status::NotFound("the source changed between " + view[previous]->name() + " and " +
                               next.name() +
                               ", so the names of the lost files between them are unknown");
  }
  const Origin& origin = next.epoch().origin;
  CO_TRY_ASSIGN(const std::string next_head,
                co_await FetchHead(scheduler, member, origin, next.name()));
  if (next_head != next.header->head) {
    co_return Status::Diverged("the source's " + next.name() +
                               " differs from the stored file of that name");
  }
  CO_TRY_ASSIGN(std::string head, co_await FetchHead(scheduler, member, origin, name));
  co_return SegmentRebuilder::StartLost(folder, view, previous, std::move(name), std::move(head));
}

}  // namespace

std::string FileNameOf(const StoreView& view, SegmentId id) {
  if (const auto index = view.IndexOf(id)) return view[*index]->name();
  return NextBinlogName(FileNameOf(view, {id.value - 1})).value_or("");
}

Task<Status> RefetchSegment(Runtime runtime, Endpoint source, StoreFolder folder, StoreView view,
                            SegmentId id) {
  const bool is_lost = !view.IndexOf(id);
  const std::size_t index = *view.IndexOf(is_lost ? SegmentId{id.value - 1} : id);
  const std::string name = FileNameOf(view, id);
  CO_TRY_ASSIGN(const auto member, co_await Member::Open(runtime, source));
  std::unique_ptr<SegmentRebuilder> rebuilder;
  if (is_lost) {
    CO_TRY_ASSIGN(rebuilder,
                  co_await StartLost(runtime.scheduler, *member, folder, view, index, name));
  } else {
    CO_TRY_ASSIGN(rebuilder, SegmentRebuilder::Start(folder, view, id));
  }

  FileDump dump(runtime.scheduler, name);
  CO_TRY(co_await dump.Start(*member, view[index]->epoch().origin));
  while (!rebuilder->complete()) {
    CO_TRY_ASSIGN(const std::optional<Event> event, co_await dump.Next());
    if (!event) break;
    CO_TRY(rebuilder->Append(*event));
  }
  co_return rebuilder->Install();
}

}  // namespace binrelay
