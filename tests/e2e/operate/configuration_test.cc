// --config, the environment, and input that is far beyond the configuration's limits.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>

#include "tests/e2e/operate/help_text.h"
#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

Outcome RunWith(const Arguments& environment, const Arguments& arguments) {
  return RunCommand({Concat({RelayProgram()}, arguments), environment});
}

// With 500 MB of address space and 10 s of CPU time.
Outcome RunCapped(const Arguments& arguments, const Arguments& environment = {}) {
  return RunCommand(
      {Concat({"bash", "-c", R"(ulimit -v 500000 -t 10; exec "$@")", "-", RelayProgram()},
              arguments),
       environment});
}

void ExpectShortRefusal(const Outcome& outcome, const std::string& reason, int status = 2) {
  EXPECT_EQ(outcome.status, status) << reason;
  EXPECT_THAT(outcome.err.substr(0, 3000), HasSubstr(reason));
  EXPECT_LT(outcome.err.size(), 2100U) << reason;
}

// In `pattern`, {0} stands for the number.
std::string Repeated(const std::string& pattern, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i);
  return text;
}

TEST(ConfigurationTest, EveryCommandReadsTheFileOfItsFlagOrVariable) {
  const TempDir dir;
  const Port nowhere;
  WriteFile(dir / "bad.toml", "datadir = 'x'");
  std::map<std::string, Arguments> required = {
      {"locate", {"--time", "1"}},
      {"export", {"--out", dir / "out"}},
      {"import", {dir / "binlog.000001"}},
      {"replay", {"--target", "mysql://u@" + nowhere.address()}},
      {"accept-history", {"--start", "latest"}},
      {"replace", {"DO 1"}},
      {"recopy", {"a.b"}},
      {"undo", {"--include", "a.b"}},
      {"load", {"--dump", dir / "dump"}},
      {"completions", {"bash"}}};
  const std::vector<Arguments> commands = ListCommands();
  EXPECT_GE(commands.size(), 24U);
  for (const Arguments& command : commands) {
    SCOPED_TRACE(command.back());
    const Arguments line = Concat(command, required[command.back()]);
    for (const Outcome& outcome : {RunWith({"BINRELAY_CONFIG=" + dir / "missing"},
                                           Concat(line, {"--config", dir / "bad.toml"})),
                                   RunWith({"BINRELAY_CONFIG=" + dir / "bad.toml"}, line)}) {
      if (command[0] == "completions" || command[0] == "manual") {
        EXPECT_EQ(outcome.status, 0) << outcome.err;
      } else {
        ExpectShortRefusal(outcome, "bad.toml: line 1: datadir");
      }
    }
  }
}

TEST(ConfigurationTest, AFlagBeatsAVariableWhichBeatsTheFile) {
  const TempDir dir;
  const Port of_file;
  const Port of_variable;
  const Port of_flag;
  WriteFile(dir / "relay.toml", "http = '" + of_file.address() + "'");
  const Arguments status = {"status", "--config", dir / "relay.toml"};
  const Arguments variable = {"BINRELAY_HTTP=" + of_variable.address()};
  EXPECT_THAT(RunWith({"BINRELAY_HTTP="}, status).err, HasSubstr(of_file.address()));
  EXPECT_THAT(RunWith(variable, status).err, HasSubstr(of_variable.address()));
  EXPECT_THAT(RunWith(variable, Concat(status, {"--http", of_flag.address()})).err,
              HasSubstr(of_flag.address()));
}

TEST(ConfigurationTest, AFileBeyondALimitIsRefusedBriefly) {
  const TempDir dir;
  const std::string huge(3'000'000, 'k');
  const std::vector<std::pair<std::string, std::string>> cases = {
      {Repeated("a.", 200'000) + "a = 1", "at most 8 dotted parts"},
      {"[" + Repeated("'a'.", 200'000) + "a]", "at most 8 dotted parts"},
      {"a = " + Repeated("[\n", 200'000), "nested at most 8 deep"},
      {"a = " + Repeated("{{a = ", 200'000), "nested at most 8 deep"},
      {huge + " = 1", "a key may have at most 100 bytes"},
      {"[[" + huge + "]]", "a key may have at most 100 bytes"},
      {"data_dir = '" + huge + "'", "the limit is 8192"},
      {"[[source]]\nstart = '" + huge.substr(0, 1'000'000) + "'", "is not earliest"},
      {"loops = " + std::string(3'000'000, '1'), "line 1, column"},
      {Repeated("[[t{0}]]\n", 300'000), "at most 100000 keys"},
      {Repeated("k{0}.a = 1\n", 200'000), "at most 100000 keys"},
      {"[target]\ninclude = [" + Repeated("'a.b',", 500'000) + "]", "at most 100000 keys"},
      {Repeated("[[source]]\n", 1'001), "at most 1000 [[source]]"},
      {Repeated("[[account]]\n", 10'001), "at most 10000 [[account]]"},
      {"#" + huge + huge, "the limit is 4194304 bytes"}};
  for (const auto& [text, reason] : cases) {
    WriteFile(dir / "relay.toml", text);
    ExpectShortRefusal(RunCapped({"check", "--config", dir / "relay.toml"}), reason);
  }
}

TEST(ConfigurationTest, AFileBeforeTheCommandGetsAHint) {
  ExpectShortRefusal(RunCapped({"--config", "relay.toml", "status"}), "the command comes first");
}

TEST(ConfigurationTest, AnEndlessFileIsRefused) {
  const TempDir dir;
  const Port nowhere;
  const std::string url = "mysql://u@" + nowhere.address();
  ASSERT_EQ(mkfifo((dir / "fifo").c_str(), 0600), 0);
  for (const char* flag : {"--config", "--password-file", "--key-file"}) {
    ExpectShortRefusal(RunCapped({"check", "--source", url, flag, "/dev/zero"}), "too large");
  }
  ExpectShortRefusal(RunCapped({"check", "--config", dir / "fifo"}), "no program opened this pipe");
  for (const std::string& path : {std::string("/dev/zero"), dir / "fifo"}) {
    const std::string reason = path + ": not a regular file";
    ExpectShortRefusal(RunCapped({"check", "--source", url + "?ssl-ca=" + path}), reason);
    ExpectShortRefusal(RunCapped({"check", "--source", url}, {"BINRELAY_TLS_CA=" + path}), reason);
  }
}

TEST(ConfigurationTest, AHugeArgumentOrVariableIsNotEchoedWhole) {
  const std::string huge(100'000, 'x');
  ExpectShortRefusal(RunCapped({"serve", "--loops", huge}), "--loops: the value has 100000 bytes");
  ExpectShortRefusal(RunCapped({"serve"}, {"BINRELAY_LOOPS=" + huge}), "BINRELAY_LOOPS: the value");
  ExpectShortRefusal(RunCapped({"serve"}, {"BINRELAY_CONFIG=" + huge}), "File name too long");
  ExpectShortRefusal(RunCapped({huge}), "see binrelay --help");
  ExpectShortRefusal(RunCapped({"find", "--since", huge}), "bytes left out");
  ExpectShortRefusal(RunCapped({"tail", "--checkpoint=" + huge}), "bytes left out", 1);
}

TEST(ConfigurationTest, ThirtyThousandRoutesAreAllRead) {
  const TempDir dir;
  const Port nowhere;
  WriteFile(dir / "relay.toml",
            Repeated("[[route]]\nfrom = 'shop_{0}.*'\nto = 'shop.*'\n", 30'000) +
                "[[route]]\nfrom = 'shop_29999.*'\nto = 'other.*'\n");
  ExpectShortRefusal(RunCapped({"check", "--source", "mysql://u@" + nowhere.address(), "--config",
                                dir / "relay.toml"}),
                     "two routes have the same from pattern, shop_29999.*");
}

class EnvironmentTest : public ServerTest {};

TEST_F(EnvironmentTest, ARelayAndItsCommandsNeedNothingElse) {
  Server primary;
  InsertRows(primary, CreateTable(primary, "t"), 2);
  const TempDir dir;
  const Port listen;
  const Port http;
  Endpoint source = primary.endpoint();
  const Arguments environment = {"BINRELAY_SOURCE_1_PASSWORD=" + std::exchange(source.password, ""),
                                 "BINRELAY_SOURCE_PASSWORD=for the other sources",
                                 "BINRELAY_SOURCE_URL=" + source.Url(),
                                 "BINRELAY_SOURCE_NAME=eu",
                                 "BINRELAY_SOURCE_LISTEN=" + listen.address(),
                                 "BINRELAY_DATA_DIR=" + dir / "data",
                                 "BINRELAY_HTTP=" + http.address(),
                                 "BINRELAY_ACCOUNT_USER=cdc",
                                 "BINRELAY_ACCOUNT_PASSWORD=secret",
                                 "BINRELAY_PORT=tcp://" + listen.address()};
  Daemon relay("binrelay");
  relay.Start({{RelayProgram(), "serve"}, environment}, [&] {
    const Outcome status = RunWith(environment, {"status", "--json"});
    return status.status == 0 && ParseRelayStatus(status.out).durable == primary.Status();
  });
  EXPECT_EQ(DumpTransactions({.port = listen.number(), .user = "cdc", .password = "secret"}, {}),
            DumpTransactions(primary.endpoint(), {}));
  // A configured target must not turn the printing of an undo script into running it.
  const Arguments with_target = Concat(environment, {"BINRELAY_TARGET_URL=" + source.Url()});
  EXPECT_THAT(
      CheckedOutput(RunWith(with_target, {"undo", "--include", "test.t", "--op", "insert"})),
      HasSubstr("DELETE FROM"));
  EXPECT_EQ(relay.End(SIGTERM), 0);
  EXPECT_THAT(CheckedOutput(RunWith(environment, {"verify"})), HasSubstr("data/eu is sound"));
  EXPECT_THAT(RunWith(environment, {"repair", "--name", "us"}).err, HasSubstr("is named us"));
  EXPECT_THAT(RunWith(Concat(environment, {"BINRELAY_DATADIR=x"}), {"check"}).err,
              HasSubstr("did you mean BINRELAY_DATA_DIR?"));
}

}  // namespace
}  // namespace binrelay::harness
