#include "apply/history/undo/coverage.h"

#include <fmt/core.h>

#include "base/text.h"

namespace binrelay {
namespace {

class GtidTicker final : public ChangeHandler {
 public:
  explicit GtidTicker(std::vector<Gtid>& unseen) : unseen_(unseen) {}

  Result<bool> OnBegin(const SourceTransaction& transaction) override {
    if (transaction.gtid) std::erase(unseen_, *transaction.gtid);
    return false;
  }
  Status OnRow(const RowChange& /*change*/) override { return Status::Ok(); }
  Status OnDdl(const Statement& /*statement*/) override { return Status::Ok(); }
  Status OnSynced(const Position& /*position*/, const GtidSet& /*gtids*/, bool /*force*/) override {
    return Status::Ok();
  }

 private:
  std::vector<Gtid>& unseen_;
};

// A file's summary has only the highest of MariaDB's numbers, so the transactions must be found.
Result<std::string> MissingOfMariaDb(const StoredHistory& history, std::string_view gtids,
                                     std::optional<std::uint32_t> epoch) {
  std::vector<Gtid> unseen;
  for (const std::string_view item : Split(gtids, ',')) {
    if (const std::optional<Gtid> gtid = Gtid::Parse(Trim(item))) unseen.push_back(*gtid);
  }
  TRY_ASSIGN(const HistorySearch search,
             HistorySearch::Open(history.reader, history.view,
                                 {.gtids = history.search.filter().gtids}, epoch));
  GtidTicker ticker(unseen);
  TRY(search.Visit(ticker));
  std::string missing;
  for (const Gtid& gtid : unseen) missing += (missing.empty() ? "" : ",") + gtid.ToString();
  return missing;
}

Result<std::string> MissingGtids(const StoredHistory& history, std::string_view gtids,
                                 std::optional<std::uint32_t> epoch) {
  const std::optional<Gtid> first = Gtid::Parse(Trim(gtids.substr(0, gtids.find(','))));
  if (first && first->origin.flavor == Flavor::kMariaDb)
    return MissingOfMariaDb(history, gtids, epoch);
  TRY_ASSIGN(GtidSet missing, GtidSet::Parse(gtids));
  const StoreView& view = *history.view;
  for (std::size_t i = 0; i < view.size(); ++i) {
    const Segment& file = *view[i];
    if (epoch && file.epoch().number != *epoch) continue;
    missing = missing.Minus(file.after.gtids.Minus(file.header->before.gtids));
  }
  return missing.ToString();
}

}  // namespace

Status CheckCoverage(const StoredHistory& history, const std::optional<std::string>& gtids,
                     std::optional<std::uint32_t> epoch) {
  if (const std::vector<std::string>& lacks = history.search.warnings(); !lacks.empty()) {
    return Status::NotFound(fmt::format(
        "cannot undo all of this range: {}. Give a --since that is within the stored binlogs",
        Join(lacks, "; ")));
  }
  if (!gtids) return Status::Ok();
  TRY_ASSIGN(const std::string missing, MissingGtids(history, *gtids, epoch));
  if (missing.empty()) return Status::Ok();
  return Status::NotFound(
      fmt::format("--gtid: {} is not stored, so nothing was undone. Those transactions may have "
                  "been purged, or the relay may not have fetched them yet. To undo only the "
                  "others, remove these from --gtid",
                  missing));
}

std::optional<std::string> WarningOfEarlyStart(const StoredHistory& history) {
  const std::optional<When>& since = history.search.filter().since;
  const WallTime* const time = since ? std::get_if<WallTime>(&since->point()) : nullptr;
  const Segment& first = *(*history.view)[0];
  ByteReader format_description(first.header->format_description());
  const WallTime begun{std::chrono::seconds(format_description.U32())};
  if (time == nullptr || *time >= begun) return std::nullopt;
  return fmt::format("the stored binlogs begin at {}, with {}. Earlier changes are not undone",
                     FormatTime(begun), first.name());
}

}  // namespace binrelay
