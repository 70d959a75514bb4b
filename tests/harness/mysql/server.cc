#include "tests/harness/mysql/server.h"

#include <fmt/core.h>

#include <csignal>

#include "tests/harness/mysql/data_folder.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

Arguments SeriesOptions(Series series) {
  if (series == Series::kMariaDb) return {"--log-slave-updates"};
  const Arguments gtids = {"--gtid-mode=ON", "--enforce-gtid-consistency=ON"};
  if (series == Series::kMySql57) return Concat(gtids, {"--log-slave-updates"});
  return Concat(gtids, {"--loose-mysqlx=OFF"});
}

}  // namespace

Server::Server(Series series, Arguments options)
    : series_(series),
      options_(std::move(options)),
      daemon_(NameOf(series) + " on " + port_.address()) {
  CreateDataFolder(series_, dir_ / "data");
  Start();
  CreateReplicationAccount();
}

Arguments Server::CommandLine() const {
  const Arguments common = {
      "--bind-address=127.0.0.1", fmt::format("--port={}", port()),
      fmt::format("--server-id={}", port()), "--socket=" + dir_ / "socket",
      "--pid-file=" + dir_ / "pid", "--tmpdir=" + dir_.path(), "--secure-file-priv=" + dir_.path(),
      "--log-bin=binlog", "--relay-log=relay", "--binlog-format=ROW",
      "--character-set-server=utf8mb4", "--max-allowed-packet=256M", "--performance-schema=OFF",
      // Without syncs a commit still survives kill -9.
      "--sync-binlog=0", "--innodb-flush-log-at-trx-commit=2"};
  return Concat(Concat(ServerCommand(series_, dir_ / "data"), common),
                Concat(SeriesOptions(series_), options_));
}

void Server::CreateReplicationAccount() {
  Client admin(root());
  admin.Execute("SET sql_log_bin = 0");
  admin.Execute(
      fmt::format("CREATE USER {} IDENTIFIED BY '{}'", kReplicationUser, kReplicationPassword));
  admin.Execute(fmt::format("GRANT REPLICATION SLAVE, REPLICATION CLIENT, SELECT ON *.* TO {}",
                            kReplicationUser));
}

void Server::Start(const Arguments& more_options) {
  options_ = Concat(options_, more_options);
  daemon_.Start({CommandLine()},
                [this] { return ErrorOf([this] { sql_.emplace(root()); }).number() == 0; });
}

void Server::Stop() {
  sql_.reset();
  if (daemon_.End(SIGTERM) != 0) throw std::runtime_error("the server did not stop cleanly");
}

void Server::Kill() {
  daemon_.End(SIGKILL);
  sql_.reset();
}

BinlogStatus Server::Status() {
  const bool old_wording = !HasNewWording(series_) || series_ == Series::kMySql80;
  const Client::Row row =
      sql().Query(old_wording ? "SHOW MASTER STATUS" : "SHOW BINARY LOG STATUS").at(0);
  const std::string gtid_set = series_ == Series::kMariaDb
                                   ? sql().Value(fmt::format("SELECT BINLOG_GTID_POS('{}', {})",
                                                             row.at("File"), row.at("Position")))
                                   : row.at("Executed_Gtid_Set");
  return {row.at("File"), std::stoull(row.at("Position")), CanonicalGtidSet(gtid_set)};
}

std::vector<std::string> Server::Binlogs() {
  std::vector<std::string> names;
  for (const Client::Row& row : sql().Query("SHOW BINARY LOGS")) {
    names.push_back(row.at("Log_name"));
  }
  return names;
}

std::string Server::Rotate() {
  std::string closed = Status().file;
  Execute("FLUSH BINARY LOGS");
  if (series_ != Series::kMariaDb) return closed;
  // MariaDB adds a checkpoint event a moment later, which would move the end under the test.
  const std::string file = Status().file;
  WaitUntil("the checkpoint is logged", [&] {
    Execute("FLUSH LOCAL ENGINE LOGS");  // Otherwise it waits for InnoDB's next flush.
    for (const Client::Row& event :
         sql().Query("SHOW BINLOG EVENTS IN '" + file + "' LIMIT 1000")) {
      if (event.at("Event_type") == "Binlog_checkpoint" && event.at("Info") == file) return true;
    }
    return false;
  });
  return closed;
}

void Server::PurgeBefore(const std::string& file) {
  // A file that a dump is still reading is silently kept.
  WaitUntil("the binlogs before " + file + " are purged", [&] {
    Execute("PURGE BINARY LOGS TO '" + file + "'");
    return Binlogs().front() == file;
  });
}

}  // namespace binrelay::harness
