// What the compatibility tests share.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"

namespace binrelay::harness {

// As SharedTest, with one `World` for each series.
template <class World>
class SharedSeriesTest : public SeriesTest {
 public:
  static void TearDownTestSuite() { Slots().clear(); }

 protected:
  static Series series() { return GetParam(); }
  static bool IsMariaDb() { return series() == Series::kMariaDb; }

  static World& world() {
    std::unique_ptr<World>& slot = Slots()[series()];
    if (!slot) slot = std::make_unique<World>(series());
    return *slot;
  }
  // For a test that wrecks its world: the next test gets a new one.
  static std::unique_ptr<World> TakeWorld() {
    world();
    return std::move(Slots()[series()]);
  }

 private:
  static std::map<Series, std::unique_ptr<World>>& Slots() {
    static std::map<Series, std::unique_ptr<World>> slots;
    return slots;
  }
};

// Whether `action` throws the error `number`, with `text` in its message.
testing::AssertionResult FailsWith(const std::function<void()>& action, unsigned number,
                                   const std::string& text = "");
testing::AssertionResult FailsWith(Client& client, const std::string& sql, unsigned number,
                                   const std::string& text = "");

// The number of the error with which a login is refused, or 0.
unsigned LoginError(const Endpoint& endpoint, const ClientOptions& options = {});

// Creates an account that only `server` knows, with the usual password. `clause` may be such as
// "REQUIRE SSL".
Endpoint CreateAccount(Server& server, const std::string& user, const std::string& rights,
                       const std::string& clause = "");
inline constexpr const char* kRelayRights = "REPLICATION SLAVE, REPLICATION CLIENT, SELECT";

// Returns the relay's status once its error has `text` in it.
RelayStatus WaitForError(Relay& relay, const std::string& text);

// A Value of SHOW GLOBAL STATUS.
std::string StatusValue(Server& server, const std::string& name);

// The options and the names of variables with which a server speaks semi-sync.
struct SemiSyncPlugin {
  // MySQL 8.0 and 8.4 have the plugin under both names, and are given one each.
  explicit SemiSyncPlugin(Series of);

  // For a source whose commits wait for good, also while no replica is connected.
  Arguments SourceOptions() const;
  Arguments ReplicaOptions() const;
  std::string SourceVariable(const std::string& suffix) const;

  Series series;
  std::string source_word;
  std::string replica_word;
};

}  // namespace binrelay::harness
