// A row of several packets, which gets a frame and a codec of its own.

#include <gmock/gmock.h>

#include "tests/e2e/apply/rig.h"
#include "tests/harness/mysql/dump.h"

namespace binrelay::harness {
namespace {

class LargeRowTest : public ApplyTest {};

std::vector<Event> LargeEventsOf(const Endpoint& server, bool tls) {
  std::vector<Event> large;
  Dump dump(server, {.client = {.tls = tls}});
  while (const std::optional<Event> event = dump.Next()) {
    if (event->bytes.size() > 1'000'000) large.push_back(*event);
  }
  return large;
}

TEST_F(LargeRowTest, IsAppliedAndServedOverTlsAlsoFromTheDisk) {
  SKIP_ON_TIDB("it takes no row of this size");
  Migration relay(world(), {.target_url = target().root().Url("ssl-mode=REQUIRED")});
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY, v LONGBLOB)",
            R"(INSERT INTO t VALUES (1, REPEAT(CONCAT(RANDOM_BYTES(997), '''\\\0'), 40000)))",
            "INSERT INTO t VALUES (2, 'after')"});
  relay.WaitUntilApplied();
  const std::string select = "SELECT id, SHA2(v, 256) FROM brt.t";
  EXPECT_EQ(target().sql().Query(select), source().sql().Query(select));

  relay.Stop();
  CheckedOutput(relay.Run("verify"));
  relay.Start();
  relay.WaitForState("following");
  const std::vector<Event> expected = LargeEventsOf(source().endpoint(), false);
  ASSERT_EQ(expected.size(), 1U);
  EXPECT_TRUE(LargeEventsOf(relay.endpoint(), true) == expected);
  EXPECT_TRUE(LargeEventsOf(relay.endpoint(), false) == expected);
}

}  // namespace
}  // namespace binrelay::harness
