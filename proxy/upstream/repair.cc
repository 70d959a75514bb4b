#include "proxy/upstream/repair.h"

#include "protocol/wire/dump_stream.h"
#include "proxy/upstream/member.h"
#include "relaystore/write/segment_rebuilder.h"

namespace binrelay {
namespace {

constexpr Duration kEventTimeout = std::chrono::seconds(60);

Task<Result<DumpOptions>> AskFor(const Segment& segment, Member& member) {
  DumpOptions options;
  options.from.file = segment.name();
  if (!member.facts().is_relay()) co_return options;
  CO_TRY_ASSIGN(const auto files, co_await member.ListChainFiles());
  for (const ChainFile& file : files) {
    if (file.end.file == segment.name() && file.epoch.origin.IsSameServer(segment.epoch().origin)) {
      options.epoch_token = file.epoch.token;
    }
  }
  co_return options;
}

}  // namespace

Task<Status> RefetchSegment(Runtime runtime, Endpoint source, StoreFolder folder, StoreView view,
                            SegmentId id) {
  using Kind = DumpStream::Item::Kind;
  const Segment& segment = *view[*view.IndexOf(id)];
  CO_TRY_ASSIGN(const auto member, co_await Member::Open(runtime, source));
  CO_TRY_ASSIGN(const DumpOptions options, co_await AskFor(segment, *member));
  CO_TRY_ASSIGN(const auto connection, co_await member->StartDump(options));
  CO_TRY_ASSIGN(const auto rebuilder, SegmentRebuilder::Start(folder, view, id));
  DumpStream stream(false);
  while (!rebuilder->complete()) {
    const Instant deadline = runtime.scheduler.Now() + kEventTimeout;
    CO_TRY_ASSIGN(const Bytes payload, co_await connection->channel().Read(deadline));
    CO_TRY_ASSIGN(const DumpStream::Item item, stream.OnPacket(payload));
    if (item.kind == Kind::kEnd || stream.position().file != segment.name()) break;
    if (item.kind == Kind::kEvent) CO_TRY(rebuilder->Append(item.event));
  }
  co_return rebuilder->Install();
}

}  // namespace binrelay
