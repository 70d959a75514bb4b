// What operators get wrong, and what the log then says.

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <sstream>

#include "tests/e2e/apply/rig.h"
#include "tests/e2e/compat/support.h"
#include "tests/e2e/operate/observing.h"
#include "tests/e2e/writes.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> LinesWith(const std::string& text, const std::string& part) {
  std::istringstream in(text);
  std::vector<std::string> lines;
  for (std::string line; std::getline(in, line);) {
    if (line.find(part) != std::string::npos) lines.push_back(line);
  }
  return lines;
}

class MistakesTest : public ApplyTest {};

TEST_F(MistakesTest, WhatPreventsAStartIsOneLine) {
  const Relay running(source().endpoint());
  const TempDir dir;
  const Port listen;
  const Port http;
  WriteFile(dir / "file", "");
  const auto serve = [&](const std::string& data_dir, const std::string& listen_at,
                         const std::string& http_at) {
    const Outcome outcome =
        RunBinrelay({"serve", "--source", source().endpoint().Url(), "--data-dir", data_dir,
                     "--listen", listen_at, "--http", http_at});
    EXPECT_EQ(outcome.status, 1);
    return LinesWith(outcome.err, "");
  };
  EXPECT_THAT(serve(dir / "data", running.http_address(), http.address()),
              ElementsAre(HasSubstr(running.http_address() + ": Address already in use")));
  EXPECT_THAT(serve(dir / "data", listen.address(), running.http_address()),
              ElementsAre(HasSubstr(running.http_address() + ": Address already in use")));
  EXPECT_THAT(serve(running.data_dir(), listen.address(), http.address()),
              ElementsAre(HasSubstr("in use by another binrelay")));
  EXPECT_THAT(serve(dir / "file/data", listen.address(), http.address()),
              ElementsAre(HasSubstr("cannot create " + dir / "file/data")));
}

TEST_F(MistakesTest, ASourceThatKeepsFailingIsOneLine) {
  const Port nowhere;
  for (const auto& [endpoint, level, cause] :
       {std::tuple(Endpoint{nowhere.number()}, "warning", "connection refused"),
        std::tuple(Endpoint{.port = source().port(), .password = "not-it"},
                   "error:", "Access denied")}) {
    const Relay relay(endpoint);
    WaitUntil("it has tried five times",
              [&] { return Metric(relay, "errors_total", R"(,part="source")") >= 5; });
    EXPECT_THAT(LinesWith(relay.Log(), level), ElementsAre(HasSubstr(cause)));
  }
}

TEST_F(MistakesTest, AJsonLogHoldsPeersTextAndThinsOutRepeats) {
  Relay relay({source().endpoint().Url(), {"--log-format", "json"}});
  relay.WaitForState("following");
  const std::string user = "a\"b\nc\\";
  for (int login = 0; login < 20; ++login)
    EXPECT_EQ(LoginError({.port = relay.port(), .user = user}), 1045U);
  EXPECT_EQ(Metric(relay, "errors_total", R"(,part="client")"), 20);

  std::vector<std::string> warnings;
  for (const std::string& line : LinesWith(relay.Log(), "")) {
    const nlohmann::json entry = nlohmann::json::parse(line);
    EXPECT_TRUE(entry.at("time").is_string());
    if (entry.at("level") == "warning") warnings.push_back(entry.at("message"));
  }
  EXPECT_THAT(warnings, testing::AllOf(testing::SizeIs(3), testing::Each(HasSubstr(user))));
}

TEST_F(MistakesTest, APasswordInTheWrongPlaceIsNotEchoed) {
  const TempDir dir;
  const std::string secret = "123456789012345678901234";
  WriteFile(dir / "bare.toml", "[[account]]\npassword = " + secret + "\n");
  for (const Arguments& flags : std::vector<Arguments>{{"--password=" + secret},
                                                       {"-p" + secret},
                                                       {"--target-password", secret},
                                                       {"--config", dir / "bare.toml"}}) {
    const Outcome outcome = RunBinrelay(Concat({"check"}, flags));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, testing::Not(HasSubstr(secret)));
  }
}

TEST_F(MistakesTest, APasswordMayComeThroughAPipeAndAnAccountsFileMayNotBeEmpty) {
  Endpoint login = source().endpoint();
  const std::string password = std::exchange(login.password, "");
  CheckedOutput(RunCommand({{"sh", "-c", R"(echo "$0" | "$@")", password, RelayProgram(), "check",
                             "--source", login.Url(), "--password-file", "/dev/stdin"}}));
  const TempDir dir;
  WriteFile(dir / "relay.toml", "[[account]]\nuser = 'u'\npassword_file = '/dev/null'\n");
  EXPECT_THAT(RunBinrelay({"check", "--source", login.Url(), "--config", dir / "relay.toml"}).err,
              HasSubstr("/dev/null is empty"));
}

TEST_F(MistakesTest, NoPasswordIsShownOrStoredAndFilesAreTheOwnersAlone) {
  SKIP_ON_TIDB("it needs an account of its own");
  const TempDir dir;
  const Endpoint writer = CreateAccount(target().server(), "secretive", "ALL");
  WriteFile(dir / "password", "\xef\xbb\xbf" + writer.password + "\r\n");
  const mode_t usual_mask = umask(0);
  Migration migration(world(), {.flags = {"--target-password-file", dir / "password"},
                                .target_url = Endpoint{writer.port, writer.user, ""}.Url()});
  umask(usual_mask);
  source().Execute("CREATE TABLE t (id INT)");
  source().Rotate();
  EXPECT_TRUE(migration.Converges());

  std::string shown = migration.Log() + migration.HttpGet("/status") +
                      migration.HttpGet("/metrics") +
                      ReadFile("/proc/" + std::to_string(migration.process().pid()) + "/cmdline");
  for (const auto& entry : fs::recursive_directory_iterator(migration.data_dir())) {
    EXPECT_EQ(entry.status().permissions() & (fs::perms::group_all | fs::perms::others_all),
              fs::perms::none)
        << entry.path();
    if (entry.is_regular_file()) shown += ReadFile(entry.path());
  }
  EXPECT_EQ(shown.find(kReplicationPassword), std::string::npos);
}

}  // namespace
}  // namespace binrelay::harness
