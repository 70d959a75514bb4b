#include "tests/harness/mysql/replica.h"

#include <fmt/core.h>

#include <string_view>
#include <tuple>

#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

std::string Replace(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// File numbers grow past their padding, so a longer name is a later one.
auto Order(const BinlogStatus& place) {
  return std::tuple(place.file.size(), place.file, place.position);
}

void ThrowIfBroken(const Client::Row& status) {
  for (const std::string thread : {"IO", "SQL"}) {
    const std::string& error = status.at("Last_" + thread + "_Error");
    if (status.at("Replica_" + thread + "_Running") == "No" && !error.empty()) {
      throw std::runtime_error(fmt::format("the replica's {} thread stopped: {}", thread, error));
    }
  }
}

}  // namespace

std::string Replica::Reword(const std::string& statement) const {
  if (HasNewWording(series())) return statement;
  const std::string change = Replace(statement, "REPLICATION SOURCE", "MASTER");
  return Replace(Replace(change, "SOURCE_", "MASTER_"), "REPLICA", "SLAVE");
}

void Replica::FollowByGtid(const Endpoint& source, const std::string& options) {
  by_gtid_ = true;
  const bool mariadb = series() == Series::kMariaDb;
  Follow(source, mariadb ? "SOURCE_USE_GTID = slave_pos" : "SOURCE_AUTO_POSITION = 1", options);
}

void Replica::FollowByPosition(const Endpoint& source, const std::optional<BinlogStatus>& start,
                               const std::string& options) {
  by_gtid_ = false;
  const bool mariadb = series() == Series::kMariaDb;
  Follow(source,
         fmt::format("{}, SOURCE_LOG_FILE = '{}', SOURCE_LOG_POS = {}",
                     mariadb ? "SOURCE_USE_GTID = no" : "SOURCE_AUTO_POSITION = 0",
                     start ? start->file : "", start ? start->position : 4),
         options);
}

void Replica::Follow(const Endpoint& source, const std::string& start, const std::string& options) {
  StopReplication();
  // Without TLS, caching_sha2_password needs the source's public key.
  const char* key = HasNewWording(series()) ? "GET_SOURCE_PUBLIC_KEY = 1, " : "";
  const char* retries = series() == Series::kMariaDb ? "" : "SOURCE_RETRY_COUNT = 86400, ";
  Execute(Reword(fmt::format(
      "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '{}', SOURCE_PORT = {}, SOURCE_USER = '{}', "
      "SOURCE_PASSWORD = '{}', SOURCE_CONNECT_RETRY = 1, SOURCE_SSL = 0, {}{}{}",
      source.host, source.port, source.user, source.password, key, retries,
      options.empty() ? start : start + ", " + options)));
  StartReplication();
}

Client::Row Replica::ReplicaStatus() {
  const std::vector<Client::Row> rows = sql().Query(Reword("SHOW REPLICA STATUS"));
  Client::Row status;
  for (const auto& [name, value] : rows.at(0)) {
    status[Replace(Replace(name, "Master", "Source"), "Slave", "Replica")] = value;
  }
  return status;
}

BinlogStatus Replica::Applied() {
  const Client::Row status = ReplicaStatus();
  return {status.at("Relay_Source_Log_File"), std::stoull(status.at("Exec_Source_Log_Pos"))};
}

ReplicaError Replica::LastIoError() {
  const Client::Row status = ReplicaStatus();
  return {static_cast<unsigned>(std::stoul(status.at("Last_IO_Errno"))),
          status.at("Last_IO_Error")};
}

ReplicaError Replica::WaitForIoError() {
  ReplicaError error;
  WaitUntil("the replica reports an I/O error", [&] {
    error = LastIoError();
    return error.number != 0;
  });
  return error;
}

bool Replica::HasApplied(const BinlogStatus& target) {
  if (!by_gtid_) return Order(Applied()) >= Order(target);
  return sql().Value(series() == Series::kMariaDb
                         ? "SELECT MASTER_GTID_WAIT('" + target.gtid_set + "', 0) = 0"
                         : "SELECT GTID_SUBSET('" + target.gtid_set +
                               "', @@GLOBAL.gtid_executed)") == "1";
}

void Replica::WaitUntilApplied(const BinlogStatus& target) {
  WaitUntil(
      fmt::format("the replica on port {} reaches {}:{}", port(), target.file, target.position),
      [&] {
        if (HasApplied(target)) return true;
        ThrowIfBroken(ReplicaStatus());
        return false;
      });
}

}  // namespace binrelay::harness
