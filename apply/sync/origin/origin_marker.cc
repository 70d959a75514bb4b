#include "apply/sync/origin/origin_marker.h"

#include <fmt/core.h>

#include "apply/server/own_table.h"
#include "base/checksum.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kOriginTable = "`binrelay`.`origin`";

// Each connection has a row of its own, so none waits for another. `marks` counts up, since a write
// that changes nothing is not logged.
constexpr std::string_view kOriginColumns = R"(
  name VARBINARY(256) NOT NULL,
  session BIGINT UNSIGNED NOT NULL,
  path VARBINARY(4096) NOT NULL,
  runs_ddl TINYINT NOT NULL,
  marks BIGINT UNSIGNED NOT NULL,
  PRIMARY KEY (name, session))";

std::string MariaDbOriginName(std::string_view server_id,
                              const std::function<std::string(std::string_view)>& variable) {
  const std::string place =
      Join({variable("hostname"), variable("port"), variable("datadir")}, "\n");
  return fmt::format("{}@{:016x}", server_id, Xxh3(place));
}

}  // namespace

std::string OriginName(const ServerFacts& server) {
  if (!server.is_mariadb()) return ToLower(server.Get("server_uuid"));
  return MariaDbOriginName(server.Get("server_id"), [&server](std::string_view variable) {
    return std::string(server.Get(variable));
  });
}

std::string OriginName(const Origin& server,
                       const std::function<std::string(std::string_view)>& variable) {
  return server.flavor == Flavor::kMySql
             ? server.uuid.ToString()
             : MariaDbOriginName(std::to_string(server.server_id), variable);
}

OriginMarker::OriginMarker(Target& target, std::string applier)
    : target_(target),
      applier_(std::move(applier)),
      has_binlog_(target.facts().Get("log_bin") == "ON") {}

Status OriginMarker::Open() {
  return has_binlog_ ? CreateOwnTable(target_.control(), kOriginTable, kOriginColumns)
                     : Status::Ok();
}

Status OriginMarker::ClearOldMarks() {
  if (!has_binlog_) return Status::Ok();
  return target_.control().Execute(
      fmt::format("DELETE FROM {} WHERE name = X'{}'", kOriginTable, ToHex(applier_)));
}

void OriginMarker::MarkRows(std::vector<SqlStatement>& transaction,
                            std::string_view upstream) const {
  if (is_active()) transaction.push_back({MarkSql(upstream, false)});
}

Status OriginMarker::MarkSession(ServerSession& session, bool runs_ddl) const {
  return is_active() ? session.Execute(MarkSql(ddl_upstream_, runs_ddl)) : Status::Ok();
}

// Hex literals mean the same under whatever settings DDL runs.
std::string OriginMarker::MarkSql(std::string_view upstream, bool runs_ddl) const {
  const std::string path = upstream.empty() ? source_ : fmt::format("{},{}", upstream, source_);
  return fmt::format(
      "INSERT INTO {0} VALUES (X'{1}', CONNECTION_ID(), X'{2}', {3:d}, 1) "
      "ON DUPLICATE KEY UPDATE path = X'{2}', runs_ddl = {3:d}, marks = marks + 1",
      kOriginTable, ToHex(applier_), ToHex(path), runs_ddl);
}

}  // namespace binrelay
