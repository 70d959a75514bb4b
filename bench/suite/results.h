#pragma once

#include <string>
#include <vector>

namespace binrelay::bench {

// What the relay's figure, divided by the baseline's, is meant to be.
struct Goal {
  bool is_floor = false;
  double ratio = 1;
};
constexpr Goal AtLeast(double ratio) { return {true, ratio}; }
constexpr Goal AtMost(double ratio) { return {false, ratio}; }
// Against a tenth of the size: ten times as long, and a fifth more for noise.
inline constexpr Goal kLinear = AtMost(12);

// One row of the report.
struct Comparison {
  std::string id;
  std::string title;
  std::string unit;
  std::string baseline;
  Goal goal;
};

class Results {
 public:
  // Adds one repeat: two figures that were measured side by side.
  void Add(const Comparison& comparison, double ours, double baseline);

  // What bench/report.py reads.
  std::string ToJson(const std::string& history) const;

 private:
  struct Row {
    Comparison comparison;
    std::vector<double> ours;
    std::vector<double> baseline;
  };

  std::vector<Row> rows_;
};

// The sample that a `share` of them are below, from 0 to 1.
double Percentile(std::vector<double> samples, double share);

}  // namespace binrelay::bench
