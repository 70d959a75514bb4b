// The edges of the configuration's limits. ConfigurationTest tries the program far beyond them.

#include <gmock/gmock.h>
#include <unistd.h>

#include <array>

#include "base/wording.h"
#include "cli/config/quoting.h"
#include "cli/config/text_file.h"
#include "cli/config/toml_shape.h"

namespace binrelay {
namespace {

using testing::HasSubstr;

TEST(ConfigLimitsTest, StringsAndCommentsDoNotCountAsStructure) {
  const std::string noise = ".........[[[[[[[[[";
  const std::string deep = "\na.a.a.a.a.a.a.a.a = 1";
  for (const std::string& value :
       {"1 # '" + noise, "'" + noise + "\\'", R"("\")" + noise + R"(\\")", "'#\"" + noise + "'",
        "''''" + noise + "''" + noise + "''''", R"("""\""")" + noise + R"(""""")",
        std::string("''"), std::string(R"("""""")"),
        std::string("[1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0]")}) {
    EXPECT_TRUE(CheckTomlShape("k = " + value).ok()) << value;
    EXPECT_THAT(CheckTomlShape("k = " + value + deep).ToString(), HasSubstr("line 2: ")) << value;
  }
}

TEST(ConfigLimitsTest, EachLimitIsExact) {
  EXPECT_TRUE(CheckTomlShape("a.a.a.a.a.a.a.a = [[[[[[[[1.5]]]]]]]]").ok());
  EXPECT_THAT(CheckTomlShape("[a.'a'.a.a . a.a.a.a.a]").ToString(), HasSubstr("8 dotted parts"));
  EXPECT_THAT(CheckTomlShape("a = [[[[[[[[{}]]]]]]]]").ToString(), HasSubstr("at most 8 deep"));
  std::string text;
  for (std::size_t i = 0; i < kMaxConfigItems / 2; ++i) text += "[[a]]\nb = 1\n";
  EXPECT_TRUE(CheckTomlShape(text).ok());
  EXPECT_THAT(CheckTomlShape(text + "c = 1").ToString(), HasSubstr("line 100001: "));
}

TEST(ConfigLimitsTest, APipeIsReadToItsEndButNotForEver) {
  constexpr PipePatience kNone{std::chrono::seconds(0), std::chrono::seconds(0)};
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const std::string path = "/dev/fd/" + std::to_string(ends[0]);
  EXPECT_THAT(ReadTextFile(path, 3, kNone).status().ToString(), HasSubstr("did not end"));
  ASSERT_EQ(write(ends[1], "abcd", 4), 4);
  EXPECT_THAT(ReadTextFile(path, 3, kNone).status().ToString(), HasSubstr("the limit is 3 bytes"));
  ASSERT_EQ(write(ends[1], "abc", 3), 3);
  close(ends[1]);
  const Result<std::string> text = ReadTextFile(path, 3, kNone);
  EXPECT_EQ(text.ok() ? *text : text.status().ToString(), "abc");
  close(ends[0]);
}

TEST(ConfigLimitsTest, AnAbbreviationKeepsBothEndsAndWholeCharacters) {
  EXPECT_EQ(Abbreviate("äöüäöü", 12), "äöüäöü");
  EXPECT_EQ(Abbreviate("äöüäöü", 9), "ä[6 bytes left out]öü");
}

}  // namespace
}  // namespace binrelay
