#include "apply/replay/later_updates.h"

#include <algorithm>
#include <map>

#include "apply/stream/stored_events.h"
#include "protocol/rows/rows_event.h"

namespace binrelay {
namespace {

class UpdateSearch {
 public:
  UpdateSearch(const StoreFolder& folder, const ReplayHistory& history, Place first,
               std::size_t skips)
      : history_(history),
        events_(Cursor(std::make_shared<StoreReader>(folder, 0), history.view(), first)),
        skips_ahead_(skips) {}

  Result<std::vector<LaterUpdate>> Run() && {
    Cursor& cursor = events_.cursor();
    while (skips_ahead_ > 0 || fate_ == Fate::kSkipped || !watched_.empty()) {
      if (cursor.offset() < cursor.segment().end) {
        TRY(Step());
      } else if (cursor.segment().id() != cursor.view().live->id()) {
        TRY(cursor.EnterNextFile());
      } else {
        break;
      }
    }
    return std::move(found_);
  }

 private:
  enum class Fate { kPlayed, kSkipped, kRepeated };

  Status Step() {
    const FilePos start = events_.place().offset;
    TRY_ASSIGN(const std::optional<Event> event, events_.Next());
    if (IsGtidEvent(event->type())) return Begin(*event, start);
    if (event->type() != EventType::kTransactionPayload) return Take(*event);
    TRY(payload_.Open(*event));
    while (true) {
      TRY_ASSIGN(const std::optional<Event> inner, payload_.Next());
      if (!inner) return Status::Ok();
      TRY(Take(*inner));
    }
  }

  Status Begin(const Event& event, FilePos start) {
    TRY_ASSIGN(const GtidEvent begin, ParseGtidEvent(event));
    const SegmentHeader& file = *events_.cursor().segment().header;
    start_ = start;
    tables_.clear();
    fate_ = Fate::kPlayed;
    if (!begin.gtid) return Status::Ok();
    if (file.epoch.start == Epoch::Start::kFailover && file.before.gtids.Contains(*begin.gtid)) {
      fate_ = Fate::kRepeated;
    } else if (history_.Skips(*begin.gtid, file.id)) {
      fate_ = Fate::kSkipped;
      skipped_ = *begin.gtid;
      if (skips_ahead_ > 0) --skips_ahead_;
    }
    return Status::Ok();
  }

  Status Take(const Event& event) {
    if (fate_ == Fate::kRepeated) return Status::Ok();
    if (event.type() == EventType::kTableMap) {
      TRY_ASSIGN(TableMap map, ParseTableMap(event, history_.flavor() == Flavor::kMariaDb));
      tables_[TableIdOf(event)] = std::move(map.name);
    } else if (RowOpOf(event.type()) == RowOp::kUpdate) {
      OnUpdate(tables_[TableIdOf(event)]);
    }
    return Status::Ok();
  }

  void OnUpdate(const TableName& table) {
    if (fate_ == Fate::kSkipped) {
      if (std::ranges::count(found_, table, &LaterUpdate::table) == 0) {
        watched_.try_emplace(table, skipped_);
      }
    } else if (const auto watched = watched_.extract(table)) {
      found_.push_back({table, watched.mapped(), {events_.cursor().segment().name(), start_}});
    }
  }

  const ReplayHistory& history_;
  StoredEvents events_;
  PayloadReader payload_;
  std::size_t skips_ahead_;
  Gtid skipped_;  // The latest.

  // Of the present transaction.
  Fate fate_ = Fate::kPlayed;
  FilePos start_;
  std::map<std::uint64_t, TableName> tables_;

  std::map<TableName, Gtid> watched_;  // Updated by a skipped transaction, and not since.
  std::vector<LaterUpdate> found_;
};

}  // namespace

Result<std::vector<LaterUpdate>> FindLaterUpdates(const StoreFolder& folder,
                                                  const ReplayHistory& history, Place first,
                                                  std::size_t skips) {
  return UpdateSearch(folder, history, first, skips).Run();
}

}  // namespace binrelay
