// The completions in real shells, and the man page in man.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/e2e/operate/help_text.h"
#include "tests/harness/fixture.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

class ManualTest : public testing::Test {
 protected:
  void SetUp() override {
    if (RunCommand({{"sh", "-c", "command -v zsh && command -v groff"}}).status == 0) return;
    if (InCi()) FAIL() << "zsh or man is not installed";
    GTEST_SKIP() << "zsh or man is not installed; scripts/setup installs them";
  }

  // Types lines with tabs in them into a shell on a terminal, and checks what they ran.
  void ExpectCompletions(const std::string& shell, const std::string& start_up) {
    const std::vector<std::pair<std::string, std::string>> lines = {
        {"acc\t--st\tlatest", "accept-history --start latest"},
        {"serve --log-fo\tj\t--semi\t", "serve --log-format json --semi-sync"},
        {"serve --log-level=w\t", "serve --log-level=warning"},
        {"serve --peer a:1 --pee\tb:2", "serve --peer a:1 --peer b:2"},
        {"status --config rel\t", "status --config relay.toml"},
        {"verify --data-dir fol\tin\tx", "verify --data-dir folder/inner/x"},
        {"apply --name skip pa\t--conf\trel\t", "apply --name skip pause --config relay.toml"},
        {"locate --gt\tx", "locate --gtid x"},
        {"import rel\tmy\t", "import relay.toml my file"},
        {"completions z\t", "completions zsh"}};
    std::filesystem::create_directories(dir_ / "folder/inner");
    WriteFile(dir_ / "folder.txt", "");
    WriteFile(dir_ / "relay.toml", "");
    WriteFile(dir_ / "my file", "");
    WriteFile(dir_ / "start", start_up + "\nbinrelay() { echo \"$*\" >>typed; }\n");
    std::string keys = fmt::format("cd {}; source ./start\n", dir_.path());
    std::string expected;
    for (const auto& [typed, completed] : lines) {
      keys += "binrelay " + typed + "\n";
      expected += completed + "\n";
    }
    const Outcome terminal = RunCommand({{"script", "-qec", shell, "/dev/null"},
                                         {"TERM=xterm", "HOME=" + dir_.path()},
                                         keys + "exit\n"});
    // Zsh completes a flag as --flag=, and bash with a space.
    const std::regex equals("=");
    EXPECT_EQ(std::regex_replace(ReadFile(dir_ / "typed"), equals, " "),
              std::regex_replace(expected, equals, " "))
        << terminal.out;
  }

  // The page as man shows it, without line breaks inside paragraphs.
  std::string Page() const {
    WriteFile(dir_ / "binrelay.1", CheckedOutput(RunBinrelay({"manual"})));
    const Outcome shown = RunCommand(
        {{"man", "--warnings=w", "-l", dir_ / "binrelay.1"}, {"MANWIDTH=400", "LC_ALL=C.UTF-8"}});
    EXPECT_EQ(shown.err, "");
    return CheckedOutput(shown);
  }

  const TempDir& dir() const { return dir_; }

 private:
  TempDir dir_;
};

TEST_F(ManualTest, BashCompletesCommandsFlagsAndValues) {
  WriteFile(dir() / "script", CheckedOutput(RunBinrelay({"completions", "bash"})));
  ExpectCompletions("bash --norc -i", "source ./script");
}

TEST_F(ManualTest, ZshCompletesCommandsFlagsAndValues) {
  WriteFile(dir() / "_binrelay", CheckedOutput(RunBinrelay({"completions", "zsh"})));
  ExpectCompletions("zsh -f -i", "fpath=($PWD $fpath); autoload -Uz compinit; compinit -u -D");
}

TEST_F(ManualTest, ThePageHasEveryCommandWithItsFlags) {
  const std::string page = Page();
  for (const Arguments& command : ListCommands()) {
    const std::string heading = fmt::format("\n   binrelay {}\n", fmt::join(command, " "));
    const std::size_t start = page.find(heading);
    ASSERT_NE(start, std::string::npos) << heading;
    const std::string part = page.substr(start, page.find("\n   binrelay ", start + 1) - start);
    for (const std::string& flag : MatchesIn(HelpOf(command), "\n +(--[a-z-]+)")) {
      EXPECT_THAT(part, HasSubstr("\n       " + flag)) << heading;
    }
  }
  EXPECT_THAT(page, HasSubstr("(default: \\N)"));
  EXPECT_THAT(page, HasSubstr("such as 'shop.*'"));
}

TEST_F(ManualTest, ThePageAndTheDocsListEachKeyWithItsVariable) {
  const std::string page = Page();
  EXPECT_THAT(page, HasSubstr("max_age, BINRELAY_RETENTION_MAX_AGE, --max-age TIME\n"));
  const std::string docs = ReadFile(SourcePath("docs/configuration.md"));
  const Arguments keys = MatchesIn(page, "\n       ([a-z_]+), BINRELAY_");
  EXPECT_GE(keys.size(), 60U);
  for (const std::string& key : keys) EXPECT_THAT(docs, HasSubstr("`" + key + "`"));
}

}  // namespace
}  // namespace binrelay::harness
