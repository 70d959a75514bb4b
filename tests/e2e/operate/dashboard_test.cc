// The Grafana dashboard that comes with binrelay, against the metrics of a real relay.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <map>
#include <regex>
#include <set>

#include "tests/e2e/apply/rig.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

using Names = std::set<std::string>;

struct DashboardQuery {
  std::string expression;
  std::string legend;
};

// The first group of each match.
Names Captures(const std::string& text, const char* pattern) {
  Names found;
  const std::regex regex(pattern);
  for (std::sregex_iterator at(text.begin(), text.end(), regex), end; at != end; ++at) {
    found.insert(at->str(1));
  }
  return found;
}

// A variable's label_values(SERIES, LABEL) counts as the query SERIES with the legend LABEL.
std::vector<DashboardQuery> DashboardQueries() {
  const auto dashboard =
      nlohmann::json::parse(ReadFile(SourcePath("packaging/grafana-dashboard.json")));
  std::vector<DashboardQuery> queries;
  for (const auto& panel : dashboard.at("panels")) {
    if (panel.at("type") == "row") continue;
    for (const auto& target : panel.at("targets")) {
      queries.push_back({target.at("expr"), target.at("legendFormat")});
    }
  }
  for (const auto& variable : dashboard.at("templating").at("list")) {
    if (variable.at("type") != "query") continue;
    const std::string query = variable.at("query");
    const std::regex parts(R"(label_values\((.*), (\w+)\))");
    queries.push_back(
        {std::regex_replace(query, parts, "$1"), std::regex_replace(query, parts, "{{$2}}")});
  }
  return queries;
}

Names LabelsUsedBy(const DashboardQuery& query) {
  Names labels = Captures(query.expression, R"re((\w+)(?:=|=~|!=|!~)")re");
  labels.merge(Captures(query.legend, R"(\{\{(\w+)\}\})"));
  for (const std::string& list : Captures(query.expression, R"((?:by|without|on) \((.*?)\))")) {
    labels.merge(Captures(list, R"((\w+))"));
  }
  return labels;
}

std::map<std::string, Names> LabelsByMetric(const std::string& page) {
  std::map<std::string, Names> labels;
  for (const std::string& sample : Captures(page, R"(\n(binrelay_.*))")) {
    Names& names = labels[sample.substr(0, sample.find_first_of("{ "))];
    names.merge(Captures(sample, R"re((\w+)=")re"));
    names.insert("instance");  // Prometheus adds it.
  }
  return labels;
}

// Some metrics exist only with semi-sync, an archive, a consumer, a target or a running copy.
std::string EveryMetric(Servers& servers) {
  const TempDir archive;
  RunAll(servers.source.sql(), {"CREATE TABLE brt.t (id INT PRIMARY KEY)",
                                "INSERT INTO brt.t " + SelectNumbers(4), "ANALYZE TABLE brt.t"});
  Migration relay(servers, {.flags = {"--semi-sync", "--archive", "file://" + archive.path(),
                                      "--snapshot", "--copy-rate", "200"},
                            .source_url = servers.source.root().Url()});
  std::string pages;
  const auto wait_for = [&](const std::string& metric) {
    WaitUntil("there is " + metric, [&] {
      const std::string page = relay.HttpGet("/metrics");
      const bool is_there = page.find("\nbinrelay_" + metric) != std::string::npos;
      if (is_there) pages += page;
      return is_there;
    });
  };
  wait_for("copy_time_left_seconds");
  relay.Stop();
  Arguments& flags = relay.options().flags;
  flags.erase(std::ranges::find(flags, "--copy-rate"), std::ranges::find(flags, "200") + 1);
  relay.Start();
  wait_for("applier_lag_seconds");
  relay.WaitUntilCaughtUp(servers.source);
  Endpoint as_root = servers.source.root();
  as_root.port = relay.port();
  Dump consumer(as_root, DumpRequest::At(servers.source.Status()).Blocking(/*id=*/5));
  wait_for("replica_lag_seconds");
  return pages;
}

using DashboardTest = ApplyTest;

TEST_F(DashboardTest, EachMetricAndLabelThatItUsesExists) {
  const std::map<std::string, Names> offered = LabelsByMetric(EveryMetric(world()));
  for (const DashboardQuery& query : DashboardQueries()) {
    SCOPED_TRACE(query.expression);
    const Names metrics = Captures(query.expression, R"((binrelay_\w+))");
    EXPECT_FALSE(metrics.empty());
    for (const std::string& metric : metrics) {
      ASSERT_TRUE(offered.contains(metric)) << metric;
      EXPECT_THAT(offered.at(metric), testing::IsSupersetOf(LabelsUsedBy(query))) << metric;
    }
  }
}

TEST_F(DashboardTest, PrometheusAcceptsEachQuery) {
  nlohmann::json rules = nlohmann::json::array();
  for (const DashboardQuery& query : DashboardQueries()) {
    const std::regex interval(R"(\$__(rate_interval|range))");
    rules.push_back({{"record", "query_" + std::to_string(rules.size())},
                     {"expr", std::regex_replace(query.expression, interval, "5m")}});
  }
  ASSERT_FALSE(rules.empty());
  const TempDir folder;
  WriteFile(folder / "rules.yml",
            R"({"groups": [{"name": "dashboard", "rules": )" + rules.dump() + "}]}");
  EXPECT_THAT(CheckedOutput(RunCommand({{CachePath("prometheus/bin/promtool"), "check", "rules",
                                         folder / "rules.yml"}})),
              testing::HasSubstr(std::to_string(rules.size()) + " rules found"));
}

}  // namespace
}  // namespace binrelay::harness
