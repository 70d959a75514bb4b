#pragma once

#include <chrono>
#include <vector>

#include "bench/suite/readers.h"
#include "bench/suite/servers.h"

namespace binrelay::bench {

// Creates the table that InsertRow() fills.
void CreateLiveTable(Server& source);
// One small transaction.
void InsertRow(Client& writer);

// Readers that wait at the end of a binlog, on the source or on something that follows it.
class LiveReaders {
 public:
  // Returns once all of them have had one commit, and so are known to be waiting.
  LiveReaders(Server& source, const Endpoint& server, std::size_t count);

  // Commits a row on the source after each interval, and waits until every reader has them all.
  // Returns each delay in milliseconds, from the statement's being sent to its commit's arrival.
  std::vector<double> TimeCommits(
      std::size_t commits, std::chrono::milliseconds interval = std::chrono::milliseconds(1));

 private:
  Client writer_;
  std::size_t count_;
  Readers readers_;
  std::size_t written_ = 0;
};

}  // namespace binrelay::bench
