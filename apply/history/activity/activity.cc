#include "apply/history/activity/activity.h"

#include <algorithm>

#include "base/record_codec.h"
#include "relaystore/format/record.h"

namespace binrelay {
namespace {

struct ActivityLayout {
  static auto Of(Is<TableName> auto& name) { return std::tie(name.schema, name.table); }
  static auto Of(Is<Activity::Table> auto& table) {
    return std::tie(table.intervals, table.peak_rows, table.peak_second);
  }
  static auto Of(Is<Activity> auto& activity) {
    return std::tie(activity.interval_seconds, activity.first_second, activity.last_second,
                    activity.tables, activity.epoch_token, activity.counted.file,
                    activity.counted.offset.value);
  }
  static void Put(const RowCounts& counts, ByteWriter& out) {
    for (const std::uint64_t count : counts) out.Varint(count);
  }
  static void Get(ByteReader& in, RowCounts& counts) {
    for (std::uint64_t& count : counts) count = in.Varint();
  }
};

void AddCounts(const RowCounts& more, RowCounts& counts) {
  std::ranges::transform(counts, more, counts.begin(), std::plus());
}

void WidenIntervals(Activity& activity) {
  activity.interval_seconds *= 2;
  for (auto& [name, table] : activity.tables) {
    for (const auto& [start, rows] : std::exchange(table.intervals, {})) {
      AddCounts(rows, table.intervals[activity.IntervalOf(start)]);
    }
  }
}

}  // namespace

Activity Activity::Load(const StoreFolder& folder) {
  const Result<std::string> payload =
      LoadRecord(folder.fs(), folder.PathOf("activity"), RecordKind::kActivity, folder.cipher());
  if (!payload.ok()) return {};
  ByteReader in(*payload);
  Activity activity;
  RecordCodec<ActivityLayout>::Get(in, activity);
  return in.finished() && activity.interval_seconds > 0 ? activity : Activity();
}

Status Activity::Save(const StoreFolder& folder) const {
  std::string payload;
  ByteWriter out(payload);
  RecordCodec<ActivityLayout>::Put(*this, out);
  return SaveRecord(folder.fs(), folder.PathOf("activity"), RecordKind::kActivity, payload,
                    folder.cipher());
}

void Activity::Add(const TableName& name, std::int64_t second, const RowCounts& rows) {
  second = std::max(second, first_second);
  last_second = std::max(last_second, second);
  while (last_second - first_second >= kMostIntervals * interval_seconds) WidenIntervals(*this);
  Table& table = tables[tables.size() < kMostTables || tables.contains(name) ? name : TableName()];
  AddCounts(rows, table.intervals[IntervalOf(second)]);
  const std::uint64_t overwritten = rows[static_cast<std::size_t>(RowOp::kUpdate)] +
                                    rows[static_cast<std::size_t>(RowOp::kDelete)];
  if (overwritten == 0 || overwritten < table.peak_rows) return;
  table.peak_rows = overwritten;
  table.peak_second = second;
}

void Activity::ForgetBefore(std::int64_t second) {
  if (second <= first_second) return;
  first_second = second;
  last_second = std::max(last_second, second);
  for (auto& [name, table] : tables) {
    table.intervals.erase(table.intervals.begin(), table.intervals.lower_bound(IntervalOf(second)));
    if (table.peak_second < second) table.peak_rows = 0;
  }
  std::erase_if(tables, [](const auto& entry) { return entry.second.intervals.empty(); });
}

}  // namespace binrelay
