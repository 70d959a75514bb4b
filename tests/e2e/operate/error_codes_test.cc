// The stable codes beside the errors in /status.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <string>

#include "tests/e2e/apply/rig.h"
#include "tests/e2e/full_disk.h"
#include "tests/e2e/operate/observing.h"
#include "tests/e2e/writes.h"
#include "tests/harness/cutting_proxy.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

class ErrorCodesTest : public ApplyTest {
 protected:
  // Also checks that the docs give the code the action that its state implies.
  static void WaitForCode(const Relay& relay, const std::string& code, const std::string& action) {
    nlohmann::json status;
    WaitUntil("the error code is " + code, [&] {
      status = SourceJson(relay);
      return status.at("error_code") == code;
    });
    EXPECT_EQ(status.at("state"), action == "Stops" ? "stopped" : "connecting") << code;
    EXPECT_THAT(ReadFile(SourcePath("docs/errors.md")),
                testing::HasSubstr("| `" + code + "` | " + action + " |"));
  }
};

TEST_F(ErrorCodesTest, EachErrorHasACodeWhichIsNullWithoutOne) {
  Migration migration(world());
  migration.WaitUntilApplied();
  const nlohmann::json status = SourceJson(migration);
  for (const nlohmann::json& part : {status, status.at("store"), status.at("applier")}) {
    EXPECT_TRUE(part.at("error_code").is_null()) << part;
  }
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)"});
  migration.WaitUntilApplied();
  OnTarget({"DELETE FROM brt.t"});
  OnSource({"DELETE FROM t"});
  migration.WaitUntilStopped();
  EXPECT_EQ(SourceJson(migration).at("applier").at("error_code"), "row_missing");
}

TEST_F(ErrorCodesTest, ASourceThatCannotBeUsed) {
  const Port nowhere;
  WaitForCode(Relay(Endpoint{.port = nowhere.number()}), "source_unreachable", "Retries");
  WaitForCode(Relay(Endpoint{.port = source().port(), .password = "wrong"}), "source_refused",
              "Retries");
  const std::string same_id = source().sql().Value("SELECT @@server_id");
  WaitForCode(Relay({source().endpoint().Url(), {"--server-id", same_id}}), "source_misconfigured",
              "Retries");

  source().Execute("SET GLOBAL read_only = ON");
  const Relay relay({Endpoint{.port = nowhere.number()}.Url(),
                     {"--failover", "127.0.0.1:" + std::to_string(source().port())}});
  WaitForCode(relay, "awaiting_promotion", "Waits");
  source().Execute("SET GLOBAL read_only = OFF");
}

TEST_F(ErrorCodesTest, AFullDiskAndAnotherHistory) {
  SKIP_ON_TIDB("the target stands in for another source");
  CuttingProxy route(source().port());
  Relay relay(route.endpoint());
  const std::string table = CreateTable(source(), "t");
  relay.WaitUntilCaughtUp(source());
  LimitFileSize(relay.process().pid(), 100'000);
  InsertRows(source(), table, 1, 200'000);
  WaitForCode(relay, "store_unwritable", "Stops");
  LimitFileSize(relay.process().pid(), RLIM_INFINITY);
  relay.WaitUntilCaughtUp(source());

  route.Retarget(target().root().port);
  route.CutAll();
  WaitForCode(relay, "source_lacks_transactions", "Stops");

  source().Rotate();
  source().PurgeBefore(source().Status().file);
  route.Retarget(source().port());
  WaitForCode(relay, "source_lacks_binlog", "Stops");

  ResetSource(source());
  WaitForCode(relay, "source_diverged", "Stops");

  CheckedOutput(relay.Run("accept-history", {"--start", "binlog.000099:4"}));
  WaitForCode(relay, "accepted_start_refused", "Stops");
}

}  // namespace
}  // namespace binrelay::harness
