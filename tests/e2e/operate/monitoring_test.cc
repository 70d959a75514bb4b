// The metrics, the probes and the page, as Prometheus and a browser see them.

#include <gmock/gmock.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "tests/e2e/apply/rig.h"
#include "tests/e2e/compat/support.h"
#include "tests/e2e/operate/observing.h"
#include "tests/e2e/writes.h"
#include "tests/harness/cutting_proxy.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/mysql/replica.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Outcome Promtool(const Arguments& arguments, const std::string& input = "") {
  return RunCommand(
      {.arguments = Concat({CachePath("prometheus/bin/promtool")}, arguments), .input = input});
}

void WaitForMetric(const Relay& relay, const std::string& name, const std::string& labels,
                   const testing::Matcher<double>& wanted) {
  WaitUntil(name + labels + " is as it should be",
            [&] { return wanted.Matches(Metric(relay, name, labels)); });
}

class MonitoringTest : public ApplyTest {
 protected:
  void SetUp() override {
    ApplyTest::SetUp();
    if (!IsSkipped()) source().Execute("CREATE TABLE brt.t (body LONGBLOB)");
  }
};

TEST_F(MonitoringTest, PrometheusAcceptsTheMetricsAndTheAlertsNameOnlyThose) {
  const TempDir archive;
  Migration migration(world(), {.flags = {"--semi-sync", "--archive", "file://" + archive.path()}});
  InsertRows(source(), "brt.t", 15, 100'000);
  migration.WaitUntilApplied();
  Dump first(migration.endpoint(), DumpRequest::At(source().Status()).Blocking(/*id=*/5));
  first.Next();
  const auto events = DumpTransactions(migration.endpoint(), {});
  WaitForMetric(migration, "replica_lag_seconds", R"(,server_id="5",host="127.0.0.1")", 0);
  WaitForMetric(migration, "applier_lag_seconds", "", 0);

  const std::string metrics = migration.HttpGet("/metrics");
  const Outcome checked = Promtool({"check", "metrics"}, metrics);
  EXPECT_EQ(checked.status, 0) << checked.err << metrics;
  for (const char* bytes : {"received_bytes_total", "sent_bytes_total", "store_binlog_bytes"}) {
    EXPECT_NEAR(Metric(migration, bytes), 1'510'000, 10'000) << bytes;
  }
  WaitForMetric(migration, "stored_bytes_total", "", testing::Gt(900'000));
  EXPECT_GT(Metric(migration, "sync_seconds_count"), 0);

  const std::string path = SourcePath("packaging/alerts.yml");
  CheckedOutput(Promtool({"check", "rules", path}));
  const std::string rules = ReadFile(path);
  for (std::size_t at = 0; (at = rules.find("binrelay_", at + 1)) != std::string::npos;) {
    EXPECT_THAT(metrics, HasSubstr("\n" + rules.substr(at, rules.find_first_of(" [{", at) - at)));
  }
}

TEST_F(MonitoringTest, ABrokenLinkShowsInLagReadinessAndCounters) {
  CuttingProxy route(source().port());
  Relay relay(route.endpoint());
  relay.WaitUntilCaughtUp(source());
  WaitForMetric(relay, "source_lag_seconds", "", 0);
  EXPECT_EQ(relay.HttpGet("/readyz"), "ready\n");

  route.Stall();
  WaitForMetric(relay, "source_lag_seconds", "", testing::Gt(2));
  const Port nowhere;
  route.Retarget(nowhere.number());
  route.Resume();
  route.CutAll();
  WaitForMetric(relay, "source_state", R"(,state="connecting")", 1);
  EXPECT_THAT(RawHttpReply(relay, "GET", "/readyz"),
              testing::AllOf(StartsWith("HTTP/1.1 503"), HasSubstr("default is connecting")));
  EXPECT_EQ(relay.HttpGet("/healthz"), "alive\n");
  EXPECT_TRUE(std::isnan(Metric(relay, "source_lag_seconds")));
  EXPECT_EQ(Metric(relay, "reconnects_total"), 0);

  route.Retarget(source().port());
  WaitForMetric(relay, "source_lag_seconds", "", 0);
  EXPECT_EQ(Metric(relay, "reconnects_total"), 1);
  EXPECT_GT(Metric(relay, "errors_total", R"(,part="source")"), 0);
  for (const char* method : {"POST", "PUT", "DELETE"}) {
    EXPECT_THAT(RawHttpReply(relay, method, "/status"), StartsWith("HTTP/1.1 405"));
  }
}

TEST_F(MonitoringTest, AStalledReaderLagsUntilItHasReadOn) {
  Relay relay(source().endpoint());
  Dump stalled(relay.endpoint(), DumpRequest::At(source().Status()).Blocking(/*id=*/9));
  InsertRows(source(), "brt.t", 200, 100'000);
  const std::string labels = R"(,server_id="9",host="127.0.0.1")";
  WaitForMetric(relay, "source_lag_seconds", "", 0);
  WaitForMetric(relay, "replica_lag_seconds", labels, testing::Gt(2));
  for (int left = 200; left > 0; --left) stalled.NextGtidEvent();
  WaitForMetric(relay, "replica_lag_seconds", labels, 0);
}

TEST_F(MonitoringTest, TheAppliersLagGrowsWhileItsTargetIsAway) {
  SKIP_ON_TIDB("it is reached through a proxy on loopback");
  CuttingProxy route(target().root().port);
  Endpoint routed = target().root();
  routed.port = route.port();
  Migration migration(source(), target(), {.target_url = routed.Url()});
  migration.WaitUntilApplied();
  const Port nowhere;
  route.Retarget(nowhere.number());
  route.CutAll();
  source().Rotate();
  WaitForMetric(migration, "applier_state", R"(,state="connecting")", 1);
  WaitForMetric(migration, "applier_lag_seconds", "", 0);
  InsertRows(source(), "brt.t", 1);
  WaitForMetric(migration, "applier_lag_seconds", "", testing::Gt(2));
}

TEST_F(MonitoringTest, TheAppliersLagGrowsWhileItsDdlRuns) {
  SKIP_ON_TIDB("its DDL does not wait for a lock");
  Migration migration(world());
  migration.WaitUntilApplied();
  target().Execute("LOCK TABLES brt.t READ");
  source().Execute("ALTER TABLE brt.t ADD more INT");
  WaitForMetric(migration, "applier_lag_seconds", "", testing::Gt(2));
  WaitForMetric(migration, "source_lag_seconds", "", 0);
  target().Execute("UNLOCK TABLES");
  WaitForMetric(migration, "applier_lag_seconds", "", 0);
}

// MariaDB stamps a statement with its start. A session's own clock makes it seem to take an hour.
TEST(LongDdlTest, TheTimeThatItTookOnTheSourceIsNoLag) {
  REQUIRE_SERIES(Series::kMariaDb);
  Server source(Series::kMariaDb);
  TargetServer target(Series::kMariaDb);
  RunAll(source.sql(), {"CREATE DATABASE brt", "CREATE TABLE brt.t (id INT)"});
  Migration migration(source, target);
  migration.WaitUntilApplied();
  target.Execute("DROP TABLE brt.t");  // So that the statement stays pending.
  RunAll(source.sql(),
         {"SET TIMESTAMP = UNIX_TIMESTAMP() - 3600", "ALTER TABLE brt.t ADD more INT"});
  migration.WaitUntilStopped();
  EXPECT_LT(Metric(migration, "source_lag_seconds"), 1800);
  EXPECT_LT(Metric(migration, "applier_lag_seconds"), 1800);
}

TEST(AcknowledgementMetricTest, CountsEachCommitThatWaited) {
  REQUIRE_SERIES(DefaultSeries());
  Server source(DefaultSeries(), SemiSyncPlugin(DefaultSeries()).SourceOptions());
  Relay relay({source.endpoint().Url(), {"--semi-sync"}});
  WaitForMetric(relay, "semi_sync_active", "", 1);
  InsertRows(source, CreateTable(source, "t"), 5);
  EXPECT_THAT(Metric(relay, "acknowledgement_seconds_count"),
              testing::AllOf(testing::Ge(5), testing::Le(7)));
  EXPECT_GT(Metric(relay, "acknowledgement_seconds_sum"), 0);
}

TEST(AcknowledgementMetricTest, ASourceThatHasGivenUpWaitingIsNotCalledActive) {
  REQUIRE_SERIES(Series::kMySql84);
  Server source(
      Series::kMySql84,
      {"--plugin-load-add=semisync_source.so", "--rpl-semi-sync-source-enabled=ON",
       "--rpl-semi-sync-source-wait-for-replica-count=2", "--rpl-semi-sync-source-timeout=10"});
  const Relay relay({source.endpoint().Url(), {"--semi-sync"}});
  CreateTable(source, "t");
  WaitUntil("the relay notices", [&] { return SourceJson(relay)["semi_sync"] == "timed_out"; });
  EXPECT_EQ(Metric(relay, "semi_sync_active"), 0);
}

// The document as a browser has it after running the page for a moment.
std::string Browse(const Relay& relay) {
  const TempDir profile;
  Arguments browser = {"chromium",
                       "--headless",
                       "--disable-gpu",
                       "--disable-quic",
                       "--no-first-run",
                       "--disable-background-networking",
                       "--disable-component-update",
                       "--disable-sync",
                       "--user-data-dir=" + profile.path(),
                       "--virtual-time-budget=2500",
                       "--dump-dom",
                       "http://" + relay.http_address() + "/"};
  if (geteuid() == 0) browser.emplace_back("--no-sandbox");
  const std::string document = CheckedOutput(RunCommand({browser}));
  return document.substr(0, document.find("<script>"));
}

class PageTest : public MonitoringTest {};

TEST_F(PageTest, ItDrawsEveryPartAndKeepsPeersTextAsText) {
  if (RunCommand({{"chromium", "--version"}}).status != 0 && !InCi())
    GTEST_SKIP() << "chromium is not installed";
  const std::string host = "<img src=x onerror=document.body.remove()>";
  Migration migration(world());
  Replica replica(DefaultSeries(), {"--report-host=" + host});
  replica.FollowByGtid(migration.endpoint());
  replica.WaitUntilCaughtUp(source());
  migration.WaitUntilApplied();
  std::string document = Browse(migration);
  for (const std::string& text : std::vector<std::string>{
           "All is well", ">following<", "stored " + source().Status().file,
           "&lt;img src=x onerror", "Applier", ">lag ", "% saved", "<polyline"}) {
    EXPECT_THAT(document, HasSubstr(text));
  }

  OnSource({"CREATE TABLE brt.`<i>t` (id INT PRIMARY KEY)"});
  migration.WaitUntilApplied();
  OnTarget({"INSERT INTO brt.`<i>t` VALUES (1)"});
  OnSource({"INSERT INTO brt.`<i>t` VALUES (1)"});
  migration.WaitUntilStopped();
  document = Browse(migration);
  for (const char* text :
       {"Needs you", "The applier has stopped", "brt.&lt;i&gt;t", "binrelay apply resume"}) {
    EXPECT_THAT(document, HasSubstr(text));
  }
  EXPECT_THAT(document, Not(testing::AnyOf(HasSubstr("<img"), HasSubstr("<i>"))));
  EXPECT_THAT(RawHttpReply(migration, "GET", "/readyz"), HasSubstr("applier is stopped"));
}

TEST_F(PageTest, AMassDeleteComesWithTheCommandThatFindsIt) {
  if (RunCommand({{"chromium", "--version"}}).status != 0 && !InCi())
    GTEST_SKIP() << "chromium is not installed";
  source().Rotate();
  Relay relay({source().endpoint().Url(), {"--start", "latest"}});
  relay.WaitUntilCaughtUp(source());
  OnSource({"CREATE TABLE brt.`it's a.b` (secret INT)",
            "INSERT INTO brt.`it's a.b` VALUES (771177), (2), (3)", "DELETE FROM brt.`it's a.b`"});
  relay.WaitUntilCaughtUp(source());
  WaitUntil("the rows are counted",
            [&] { return relay.HttpGet("/activity").find(R"("rows":3)") != std::string::npos; });

  const std::string document = Browse(relay);
  EXPECT_THAT(document,
              testing::AllOf(HasSubstr(R"(<i class="delete")"), Not(HasSubstr("771177"))));
  const std::size_t start = document.find("binrelay find");
  ASSERT_NE(start, std::string::npos);
  const std::string command = document.substr(start, document.find("</code>") - start);
  const std::string found = CheckedOutput(
      RunCommand({{"sh", "-c", RelayProgram() + command.substr(command.find(' ')) + " --json"}}));
  EXPECT_THAT(found, HasSubstr(R"("delete":3)"));
}

}  // namespace
}  // namespace binrelay::harness
