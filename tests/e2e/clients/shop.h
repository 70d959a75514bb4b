// The servers and the writes that the tests of real clients share.
#pragma once

#include <string>
#include <vector>

#include "tests/e2e/compat/support.h"

namespace binrelay::harness {

// A primary and its relay. On the relay, `cdc` may pass through and `repl` may not.
struct RelayedPrimary {
  explicit RelayedPrimary(Series series);

  Endpoint RelayEndpoint(bool pass_through) const {
    return {.port = relay.port(), .user = pass_through ? "cdc" : kReplicationUser};
  }

  Server primary;
  Relay relay;
};

// The rights that Debezium's manual asks for. No other client needs more.
inline constexpr const char* kCdcRights =
    "SELECT, RELOAD, SHOW DATABASES, REPLICATION SLAVE, REPLICATION CLIENT";

// A database with the table `items`. Each write leaves a tag such as "#first" in a row, by which a
// test finds it in any client's output.
class Shop {
 public:
  // Creates it, with one row that has the tag "#old".
  Shop(Server& primary, std::string database);

  const std::string& database() const { return database_; }

  void Insert(Server& primary, const std::string& tag) const;
  // One transaction that inserts, updates and deletes, with the tags "#NAME_a" to "#NAME_c".
  void Churn(Server& primary, const std::string& name) const;
  void AddColumn(Server& primary) const;

 private:
  std::string database_;
};

// The tag of each line that has one. Of an update's two tags, the new one, which sorts last.
std::vector<std::string> TagsOf(const std::vector<std::string>& lines);

// A client may ask again for the last transaction that it had when it or its connection ended.
std::vector<std::string> WithoutRepeatOf(const std::string& tag, std::vector<std::string> lines);

}  // namespace binrelay::harness
