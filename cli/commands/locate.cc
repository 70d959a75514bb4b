#include <fmt/core.h>

#include <algorithm>

#include "apply/stream/logged_time.h"
#include "cli/commands/output.h"
#include "cli/commands/stored_source.h"
#include "cli/json.h"
#include "relaystore/posix_file_system.h"
#include "relaystore/read/slices.h"

namespace binrelay {
namespace {

using Reached = std::function<bool(const TransactionSummary&)>;

class Locator {
 public:
  explicit Locator(const StoredSource& source)
      : source_(source), view_(source.view), reader_(source.folder, kDefaultFrameBytes) {}

  Result<Boundary> Find(const LocateArguments& arguments) {
    if (arguments.gtid) return ByGtid(*arguments.gtid);
    return arguments.time ? ByTime(*arguments.time) : ByPosition(*arguments.position);
  }

 private:
  // After a reset, the same GTID can name a transaction on either side of the gap.
  Result<Boundary> ByGtid(const std::string& text) {
    const std::optional<Gtid> gtid = Gtid::Parse(Trim(text));
    if (!gtid)
      return Status::Invalid(fmt::format("'{}' is not a GTID such as UUID:7 or 0-1-7", text));
    const auto reached = [&](const TransactionSummary& summary) {
      return summary.gtids.Contains(*gtid);
    };

    std::vector<Boundary> found;
    for (const Lineage lineage : Lineages()) {
      Result<Boundary> boundary = Seek(lineage, reached);
      if (boundary.status().code() == Status::Code::kNotFound) continue;
      TRY(boundary.status());
      if (boundary->transaction && boundary->transaction->gtid == gtid) found.push_back(*boundary);
    }
    if (found.size() == 1) return found.front();
    if (found.empty()) return Status::NotFound(gtid->ToString() + " is not stored");
    return Status::Invalid(fmt::format("epochs {} and {} each have {}; choose one with --epoch",
                                       found[0].segment->epoch().number,
                                       found[1].segment->epoch().number, gtid->ToString()));
  }

  Result<Boundary> ByTime(const std::string& text) {
    const std::optional<WallTime> time = ParseTime(Trim(text));
    if (!time) {
      return Status::Invalid(fmt::format("'{}' is not a time such as 2024-03-01T12:00:00Z", text));
    }
    TRY_ASSIGN(const LoggedTime logged, AsLogged(view_, *time));
    if (logged.warning) PrintWarning(*logged.warning);
    const WallTime goal =
        std::max(logged.time, WallTime(Duration(1)));  // No transaction at all has 0.
    const auto reached = [goal](const TransactionSummary& summary) {
      return summary.latest_time >= goal;
    };
    TRY_ASSIGN(Boundary boundary, Seek({0, view_.size() - 1}, reached));
    if (!boundary.transaction) {
      return Status::NotFound("no transaction at or after " + FormatTime(*time) + " is stored");
    }
    if (*time < boundary.transaction->time && IsOldest(boundary)) {
      PrintWarning(fmt::format("{} is before the oldest stored transaction, which is from {}",
                               FormatTime(*time), FormatTime(boundary.transaction->time)));
    }
    return boundary;
  }

  bool IsOldest(const Boundary& found) const {
    return found.is_first_in_file && std::ranges::all_of(source_.Files(), [&](const auto& file) {
             return file->id() >= found.segment->id() || file->after == file->header->before;
           });
  }

  Result<Boundary> ByPosition(const std::string& text) {
    const std::optional<Position> position = Position::Parse(Trim(text));
    if (!position) {
      return Status::Invalid(fmt::format("'{}' is not a position such as binlog.000007:4", text));
    }
    TRY_ASSIGN(const auto file, source_.File(position->file));
    if (position->offset > file->end) {
      return Status::NotFound(fmt::format("{} ends at position {}", file->name(), file->end.value));
    }
    for (const auto& segment : view_.InEpoch(file->epoch().number)) {
      if (segment->id() < file->id()) continue;
      const FilePos from = segment == file ? position->offset : kFirstEventPos;
      TRY_ASSIGN(Boundary boundary, SeekOffset(reader_, OnItsOwn(*segment), from));
      if (boundary.transaction) return boundary;
    }
    return Status::NotFound("no transaction at or after " + position->ToString() + " is stored");
  }

  // Looks in the chosen epoch alone, if there is one.
  Result<Boundary> Seek(Lineage lineage, const Reached& reached) {
    if (!source_.epoch) return SeekTransaction(reader_, view_, lineage, reached);
    for (const auto& file : source_.Files()) {
      if (!reached(file->after)) continue;
      TRY_ASSIGN(Boundary boundary,
                 SeekTransaction(reader_, {.live = OnItsOwn(*file)}, {0, 0}, reached));
      if (boundary.transaction) return boundary;
    }
    return Boundary();
  }

  std::vector<Lineage> Lineages() const {
    if (source_.epoch) return {view_.LineageAround(*view_.IndexOf(source_.Files().front()->id()))};
    std::vector<Lineage> lineages = {view_.LineageAround(0)};
    while (lineages.back().last + 1 < view_.size()) {
      lineages.push_back(view_.LineageAround(lineages.back().last + 1));
    }
    return lineages;
  }

  const StoredSource& source_;
  const StoreView& view_;
  StoreReader reader_;
};

Json ToJson(const Boundary& found, const StoreView& view) {
  // With the GTIDs that are in no file, so that a consumer can start from this set.
  GtidSet before = found.before.gtids;
  if (*view.IndexOf(found.segment->id()) >= view.NewestLineage().first) before.Add(view.unlogged);
  const Transaction& transaction = *found.transaction;
  return {{"file", found.segment->name()},
          {"position", found.offset.value},
          {"end", found.transaction_end.value},
          {"gtid", transaction.gtid ? Json(transaction.gtid->ToString()) : Json()},
          {"time", FormatTime(transaction.time)},
          {"gtid_set", before.ToString()},
          {"epoch", found.segment->epoch().number}};
}

}  // namespace

Status RunLocate(const StoreArguments& store, const LocateArguments& arguments) {
  PosixFileSystem fs;
  TRY_ASSIGN(const StoredSource source, StoredSource::Open(fs, store));
  TRY_ASSIGN(const Boundary found, Locator(source).Find(arguments));
  Print(ToJsonLine(ToJson(found, source.view)));
  return Status::Ok();
}

}  // namespace binrelay
