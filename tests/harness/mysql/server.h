#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/harness/mysql/binlog_status.h"
#include "tests/harness/mysql/client.h"
#include "tests/harness/mysql/endpoint.h"
#include "tests/harness/mysql/series.h"
#include "tests/harness/os/daemon.h"
#include "tests/harness/os/files.h"
#include "tests/harness/os/socket.h"

namespace binrelay::harness {

// A throwaway MySQL or MariaDB server with its own id and UUID. It starts with an empty binlog in
// row format, with GTIDs and checksums, and logs what it replicates.
class Server {
 public:
  // `options` come last on the command line, so they override the harness's.
  explicit Server(Series series = DefaultSeries(), Arguments options = {});

  void Stop();
  void Kill();
  // Starts again on the same folder and port. `more_options` stay for later starts.
  void Start(const Arguments& more_options = {});

  Series series() const { return series_; }
  int port() const { return port_.number(); }
  Endpoint endpoint() const { return {.port = port()}; }
  Endpoint root() const { return {.port = port(), .user = "root", .password = ""}; }
  // A file in the data folder, such as a binlog.
  std::string PathOf(const std::string& name) const { return dir_ / ("data/" + name); }
  std::string Log() const { return daemon_.Log(); }

  // A root connection, which every start renews.
  Client& sql() { return sql_.value(); }
  void Execute(const std::string& statement) { sql().Execute(statement); }

  // The end of the binlog.
  BinlogStatus Status();
  // The names of the binlog files, oldest first. All but the last are closed.
  std::vector<std::string> Binlogs();
  // Opens a new binlog file and returns the name of the one that it closed.
  std::string Rotate();
  // Removes the binlog files before `file`.
  void PurgeBefore(const std::string& file);

 private:
  Arguments CommandLine() const;
  void CreateReplicationAccount();

  Series series_;
  Arguments options_;
  TempDir dir_;
  Port port_;
  Daemon daemon_;
  std::optional<Client> sql_;
};

}  // namespace binrelay::harness
