// The stable codes beside the errors in /status.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <map>
#include <regex>
#include <string>

#include "base/text.h"
#include "tests/e2e/apply/rig.h"
#include "tests/e2e/full_disk.h"
#include "tests/e2e/operate/observing.h"
#include "tests/e2e/writes.h"
#include "tests/harness/cutting_proxy.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

// The entry of docs/errors.md for each code, without its heading.
std::map<std::string, std::string> DocumentedCodes() {
  const std::string page = ReadFile(SourcePath("docs/errors.md"));
  const std::regex heading(R"(\n### (\w+)\n\n)");
  std::map<std::string, std::string> entries;
  for (std::sregex_iterator it(page.begin(), page.end(), heading), end; it != end; ++it) {
    const std::string rest = it->suffix();
    entries[it->str(1)] = rest.substr(0, rest.find("\n#"));
  }
  return entries;
}

// The bold words that an entry starts with, in lower case. Empty if it has none.
std::string ActionsOf(const std::string& entry) {
  return entry.starts_with("**") ? ToLower(entry.substr(0, entry.find("**", 2))) : "";
}

// Each Status::Reason in the program's sources, with its action: Retry, Wait or Stop.
std::map<std::string, std::string> DeclaredCodes() {
  const std::regex declaration(
      R"re(Reason\s+k\w+\s*(?:=\s*(\w+)Reason\(\s*"(\w+)"|\{\s*"(\w+)"[^}]*\bk(\w+)\}))re");
  std::map<std::string, std::string> actions;
  for (const char* layer :
       {"apply", "base", "bucket", "cli", "net", "protocol", "proxy", "relaystore"}) {
    for (const auto& file : std::filesystem::recursive_directory_iterator(SourcePath(layer))) {
      if (!file.is_regular_file()) continue;
      const std::string text = ReadFile(file.path());
      if (text.find("Reason k") == std::string::npos) continue;
      for (std::sregex_iterator it(text.begin(), text.end(), declaration), end; it != end; ++it) {
        actions[it->str(2) + it->str(3)] = it->str(1) + it->str(4);
      }
    }
  }
  return actions;
}

TEST(ErrorCodesPageTest, ListsEveryCodeWithItsActionAndWayOut) {
  const std::map<std::string, std::string> labels = {
      {"Retry", "retries"}, {"Wait", "waits"}, {"Stop", "stops"}};
  std::map<std::string, std::string> entries = DocumentedCodes();
  for (const auto& [code, action] : DeclaredCodes()) {
    const auto entry = entries.extract(code);
    if (entry.empty()) {
      ADD_FAILURE() << "docs/errors.md lacks " << code;
      continue;
    }
    EXPECT_THAT(entry.mapped(), testing::HasSubstr("\n\n**What to do:** ")) << code;
    // General and internal codes, and those of commands, have no single action.
    if (const std::string actions = ActionsOf(entry.mapped()); !actions.empty()) {
      EXPECT_THAT(actions, testing::HasSubstr(labels.at(action))) << code;
    }
  }
  EXPECT_THAT(entries, testing::IsEmpty()) << "the program has no such codes";
}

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
    EXPECT_THAT(ActionsOf(DocumentedCodes()[code]), testing::HasSubstr(ToLower(action))) << code;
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
              "Stops");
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
