#include "apply/dialect/tidb/session_lock.h"

#include <fmt/core.h>

#include "apply/schema/sql_text.h"

namespace binrelay {
namespace {

constexpr std::string_view kTable = "`binrelay`.`holder`";
// Each server counts its own ids, but no two sessions also come from one address.
constexpr std::string_view kSessionName = "CONCAT(id, ' ', host)";

Status CreateRowIfMissing(ServerSession& session, const std::string& name) {
  const std::string insert = fmt::format("INSERT IGNORE INTO {} VALUES ({}, '')", kTable, name);
  Status inserted = session.Execute(insert);
  if (inserted.code() != Status::Code::kServer) return inserted;
  TRY(session.Execute("CREATE DATABASE IF NOT EXISTS " + QuoteName(kOwnDatabase)));
  TRY(session.Execute(
      fmt::format("CREATE TABLE IF NOT EXISTS {} (name VARCHAR(64) NOT NULL PRIMARY KEY, holder "
                  "VARCHAR(255) NOT NULL) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
                  kTable)));
  return session.Execute(insert);
}

Result<std::string> ValueOf(ServerSession& session, const std::string& select) {
  TRY_ASSIGN(const ResultSet reply, session.Query(select));
  return reply.Text(0, "holder");
}

}  // namespace

Result<bool> TakeSessionLock(ServerSession& session, const std::string& name) {
  const std::string key = Quoted(name);
  TRY(CreateRowIfMissing(session, key));
  TRY_ASSIGN(const std::string own,
             ValueOf(session, fmt::format("SELECT {} AS holder FROM information_schema.processlist "
                                          "WHERE id = CONNECTION_ID()",
                                          kSessionName)));
  TRY(session.Execute("BEGIN PESSIMISTIC"));
  TRY_ASSIGN(const std::string holder,
             ValueOf(session,
                     fmt::format("SELECT holder FROM {} WHERE name = {} FOR UPDATE", kTable, key)));
  TRY_ASSIGN(const ResultSet sessions,
             session.Query(fmt::format(
                 "SELECT {} AS holder FROM information_schema.cluster_processlist", kSessionName)));
  for (std::size_t row = 0; row < sessions.rows.size() && holder != own; ++row) {
    if (holder.empty() || sessions.Text(row, "holder") != holder) continue;
    TRY(session.Execute("ROLLBACK"));
    return false;
  }
  TRY(session.Execute(
      fmt::format("UPDATE {} SET holder = {} WHERE name = {}", kTable, Quoted(own), key)));
  TRY(session.Execute("COMMIT"));
  return true;
}

}  // namespace binrelay
