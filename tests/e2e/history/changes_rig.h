// What the tests of `find` and `tail` share.
#pragma once

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/harness/fixture.h"
#include "tests/harness/mysql/server.h"
#include "tests/harness/relay.h"

namespace binrelay::harness {

using JsonLines = std::vector<nlohmann::json>;

JsonLines ParseJsonLines(const std::string& text);
// One member of each line that has it, as JSON text, with spaces between them.
std::string MembersOf(const JsonLines& lines, const std::string& pointer);
// "FILE:POS" of a line.
std::string PositionOf(const nlohmann::json& line);

// A server with the metadata and the GTIDs that it has by default, and its relay.
struct DefaultSource {
  explicit DefaultSource(Series series);

  Server server;
  Relay relay{server.endpoint()};
};

// Each test writes to the database db(), which is the present one of its session.
class ChangesTest : public SeriesTest {
 public:
  static void TearDownTestSuite();

 protected:
  void SetUp() override;

  static Server& server() { return Source().server; }
  static Relay& relay() { return Source().relay; }
  static bool IsMariaDb() { return GetParam() == Series::kMariaDb; }
  const std::string& db() const { return db_; }

  void Execute(const std::vector<std::string>& statements);
  void Reconnect();
  // With the relay caught up, and from this test's start on, unless `arguments` has --since.
  Outcome Run(const std::string& command, Arguments arguments) const;
  JsonLines Find(const Arguments& arguments) const;
  JsonLines Tail(const Arguments& arguments) const;

 private:
  static DefaultSource& Source();

  std::string db_;
  std::string start_;
  std::optional<Client> session_;
};

}  // namespace binrelay::harness
