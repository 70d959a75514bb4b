#include "bench/suite/results.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <stdexcept>

namespace binrelay::bench {

void Results::Add(const Comparison& comparison, double ours, double baseline) {
  auto row =
      std::ranges::find(rows_, comparison.id, [](const Row& each) { return each.comparison.id; });
  if (row == rows_.end()) row = rows_.insert(row, {comparison});
  row->ours.push_back(ours);
  row->baseline.push_back(baseline);
  fmt::print(stderr, "  {:<20} {:>10.4g} to {:>10.4g} {:<10} {:.3g}\n", comparison.id, ours,
             baseline, comparison.unit, ours / baseline);
}

std::string Results::ToJson(const std::string& history) const {
  nlohmann::ordered_json rows;
  for (const auto& [comparison, ours, baseline] : rows_) {
    rows.push_back({{"id", comparison.id},
                    {"title", comparison.title},
                    {"unit", comparison.unit},
                    {"baseline_name", comparison.baseline},
                    {"goal_is_floor", comparison.goal.is_floor},
                    {"goal", comparison.goal.ratio},
                    {"binrelay", ours},
                    {"baseline", baseline}});
  }
  return nlohmann::ordered_json{{"history", history}, {"rows", rows}}.dump(1) + "\n";
}

double Percentile(std::vector<double> samples, double share) {
  if (samples.empty()) throw std::runtime_error("nothing was measured");
  std::ranges::sort(samples);
  return samples[static_cast<std::size_t>(share * static_cast<double>(samples.size() - 1))];
}

}  // namespace binrelay::bench
