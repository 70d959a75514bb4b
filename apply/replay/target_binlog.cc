#include "apply/replay/target_binlog.h"

#include "apply/replay/event_player.h"
#include "apply/server/session.h"
#include "base/text.h"
#include "protocol/binlog/transaction_tracker.h"
#include "protocol/wire/dump.h"
#include "protocol/wire/dump_stream.h"

namespace binrelay {
namespace {

bool DoesNothing(const Event& event) {
  if (event.type() != EventType::kQuery) return IsGtidEvent(event.type());
  const Result<QueryEvent> query = ParseQueryEvent(event);
  return query.ok() &&
         (query->sql == "BEGIN" || query->sql == "COMMIT" ||
          (query->sql.starts_with("DROP ") && Contains(query->sql, kSkipMarkerTable)));
}

Task<Result<std::vector<Gtid>>> StrikeOutEmpty(Connection& server, Scheduler& scheduler,
                                               std::vector<Gtid> gtids) {
  using Kind = DumpStream::Item::Kind;
  CO_TRY(
      co_await server.Query("SET @master_binlog_checksum='NONE', "
                            "@source_binlog_checksum='NONE', @mariadb_slave_capability=4"));
  server.Send(EncodeDumpRequest({.flags = dump_flag::kNonBlocking | dump_flag::kAnnotateRows}));
  DumpStream stream(/*semi_sync=*/false);
  TransactionTracker tracker;
  for (bool is_empty = true; !gtids.empty();) {
    CO_TRY_ASSIGN(const Bytes payload,
                  co_await server.channel().Read(scheduler.Now() + kUsualPatience));
    CO_TRY_ASSIGN(const DumpStream::Item item, stream.OnPacket(payload));
    if (item.kind == Kind::kEnd) break;
    if (item.kind == Kind::kFile) tracker.Reset();
    if (item.kind != Kind::kEvent) continue;
    is_empty = (is_empty || !tracker.inside()) && DoesNothing(item.event);
    CO_TRY_ASSIGN(const auto role, tracker.OnEvent(item.event));
    if (role == TransactionTracker::Role::kEnds && is_empty) {
      std::erase(gtids, tracker.transaction().gtid);
    }
  }
  co_return gtids;
}

}  // namespace

Result<std::vector<Gtid>> NotLoggedAsEmpty(Waiter& waiter, const Endpoint& server,
                                           std::vector<Gtid> gtids) {
  TRY_ASSIGN(const auto connection,
             waiter.Await(Connection::Open(waiter.loop().runtime(), server, {})));
  return waiter.Await(StrikeOutEmpty(*connection, waiter.loop(), std::move(gtids)));
}

}  // namespace binrelay
