#include "tests/e2e/history/changes_rig.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace binrelay::harness {
namespace {

std::map<Series, DefaultSource>& DefaultSources() {
  static std::map<Series, DefaultSource> sources;
  return sources;
}

}  // namespace

JsonLines ParseJsonLines(const std::string& text) {
  JsonLines lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(nlohmann::json::parse(line));
  return lines;
}

std::string MembersOf(const JsonLines& lines, const std::string& pointer) {
  const nlohmann::json::json_pointer member(pointer);
  std::string text;
  for (const nlohmann::json& line : lines) {
    if (line.contains(member)) text += (text.empty() ? "" : " ") + line.at(member).dump();
  }
  return text;
}

std::string PositionOf(const nlohmann::json& line) {
  return fmt::format("{}:{}", line.value("file", ""), line.value("position", 0));
}

DefaultSource::DefaultSource(Series series)
    : server(series, series == Series::kMariaDb
                         ? Arguments()
                         : Arguments{"--gtid-mode=OFF", "--enforce-gtid-consistency=OFF"}) {}

void ChangesTest::TearDownTestSuite() { DefaultSources().clear(); }

DefaultSource& ChangesTest::Source() {
  return DefaultSources().try_emplace(GetParam(), GetParam()).first->second;
}

void ChangesTest::SetUp() {
  REQUIRE_SERIES(GetParam());
  const BinlogStatus start = server().Status();
  start_ = fmt::format("{}:{}", start.file, start.position);
  db_ = fmt::format("db{}", std::hash<std::string>()(start_) % 1'000'000'000);
  server().Execute("CREATE DATABASE " + db_);
  Reconnect();
}

void ChangesTest::Reconnect() {
  session_.emplace(server().root());
  Execute({"SET NAMES utf8mb4", "USE " + db_});
  if (!IsMariaDb()) Execute({"SET binlog_rows_query_log_events = ON"});
}

void ChangesTest::Execute(const std::vector<std::string>& statements) {
  for (const std::string& statement : statements) session_.value().Execute(statement);
}

Outcome ChangesTest::Run(const std::string& command, Arguments arguments) const {
  relay().WaitUntilCaughtUp(server());
  if (std::ranges::count(arguments, "--since") == 0)
    arguments = Concat(arguments, {"--since", start_});
  if (std::ranges::count(arguments, "--source") == 0) return relay().Run(command, arguments);
  return RunBinrelay(Concat({command}, arguments));
}

JsonLines ChangesTest::Find(const Arguments& arguments) const {
  return ParseJsonLines(CheckedOutput(Run("find", Concat({"--json"}, arguments))));
}

JsonLines ChangesTest::Tail(const Arguments& arguments) const {
  return ParseJsonLines(CheckedOutput(Run("tail", arguments)));
}

INSTANTIATE_TEST_SUITE_P(, ChangesTest,
                         testing::Values(Series::kMySql57, Series::kMySql84, Series::kMariaDb),
                         testing::PrintToStringParamName());

}  // namespace binrelay::harness
