#pragma once

// A source with its relay, on which mistakes are made and undone.

#include <string>
#include <vector>

#include "tests/harness/mysql/contents.h"
#include "tests/harness/mysql/server.h"
#include "tests/harness/relay.h"

namespace binrelay::test {

enum class UndoWay { kScript, kTarget };

class UndoSite {
 public:
  explicit UndoSite(harness::Series series = harness::DefaultSeries());

  harness::Server& source() { return source_; }
  harness::Relay& relay() { return relay_; }

  // Makes a database, and starts a new session in it, without strict mode.
  void Begin(const std::string& database);
  void Run(const std::vector<std::string>& statements);
  harness::Client& session() { return *session_; }
  // The end of the binlog, as FILE:POS.
  std::string Now();
  // Runs the statements, and returns the flags for just their range.
  harness::Arguments RangeOf(const std::vector<std::string>& statements);
  harness::Contents Contents() const;
  // Its cells have commas between them, and its rows semicolons.
  std::string Rows(const std::string& select);

  // Runs a command once the relay has caught up.
  harness::Outcome Binrelay(const std::string& command, const harness::Arguments& flags);
  // With a script, the outcome is that of the mysql program, and has the warnings of both.
  harness::Outcome Undo(UndoWay way, const harness::Arguments& flags);

 private:
  harness::Server source_;
  harness::Relay relay_;
  std::string database_;
  std::optional<harness::Client> session_;
};

}  // namespace binrelay::test
