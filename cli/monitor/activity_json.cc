#include "cli/monitor/activity_json.h"

#include <algorithm>
#include <numeric>

#include "cli/json.h"

namespace binrelay {
namespace {

constexpr std::size_t kChartedTables = 12;

using NamedTable = const std::pair<const TableName, Activity::Table>*;

std::uint64_t PeakOf(NamedTable table) { return table->second.peak_rows; }

std::uint64_t TotalOf(NamedTable table) {
  std::uint64_t total = 0;
  for (const auto& [start, rows] : table->second.intervals)
    total += std::reduce(rows.begin(), rows.end());
  return total;
}

// A quiet table that was emptied matters as much as a busy one, so half are chosen for their
// largest transaction, and the rest for their number of changes.
std::vector<NamedTable> TablesToChart(const Activity& activity) {
  std::vector<NamedTable> tables;
  tables.reserve(activity.tables.size());
  for (const auto& table : activity.tables) tables.push_back(&table);
  std::ranges::sort(tables, std::greater(), PeakOf);
  if (tables.size() <= kChartedTables) return tables;
  std::ranges::sort(tables.begin() + kChartedTables / 2, tables.end(), std::greater(), TotalOf);
  tables.resize(kChartedTables);
  return tables;
}

Json TableJson(const TableName& name, const Activity::Table& table) {
  Json intervals = Json::array();
  for (const auto& [start, rows] : table.intervals) {
    Json& interval = intervals.emplace_back(Json{{"start", start}});
    for (std::size_t op = 0; op < rows.size(); ++op)
      interval[std::string(kRowOpNames[op])] = rows[op];
  }
  return {{"schema", name.schema},
          {"table", name.table},
          {"peak", table.peak_rows == 0
                       ? Json()
                       : Json{{"start", table.peak_second}, {"rows", table.peak_rows}}},
          {"intervals", std::move(intervals)}};
}

}  // namespace

std::string RenderActivityJson(const Report& report) {
  Json sources = Json::array();
  for (const SourceReport& source : report.sources) {
    const Activity& activity = *source.activity;
    Json tables = Json::array();
    for (const NamedTable table : TablesToChart(activity))
      tables.push_back(TableJson(table->first, table->second));
    sources.push_back({{"name", source.info.name},
                       {"interval_seconds", activity.interval_seconds},
                       {"first", activity.IntervalOf(activity.first_second)},
                       {"last", activity.IntervalOf(activity.last_second)},
                       {"other_tables", activity.tables.size() - tables.size()},
                       {"tables", std::move(tables)}});
  }
  return ToJsonLine({{"store_flags", report.store_flags}, {"sources", std::move(sources)}});
}

}  // namespace binrelay
