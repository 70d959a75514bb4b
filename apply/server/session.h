#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apply/server/waiter.h"
#include "net/connection.h"
#include "protocol/rows/table_map.h"

namespace binrelay {

// How long a reply may take.
inline constexpr Duration kUsualPatience = std::chrono::minutes(10);
inline constexpr Duration kEndlessPatience = std::chrono::years(100);

inline constexpr std::uint16_t kDuplicateKey = 1062;

// The server was reached, and does not let this account in.
inline constexpr Status::Reason kLoginRefused = RetryReason("login_refused");

// One statement of a pipeline.
struct SqlStatement {
  std::string sql;
  std::optional<std::uint64_t> expected_rows;  // Found or changed. Any other count is an error,
  Status if_unexpected;                        // namely this one.
  std::string subject;                         // What an error from the server is about.
  // For a single row: its table on the source, and the condition that finds it, if there is one.
  TableName shard;
  std::string row;
  // For LOAD DATA LOCAL: what to send. A warning then counts as unexpected too.
  std::string file;
};

// An SQL session on any server. A broken connection gives Code::kIo, and an error that the server
// sends gives Code::kServer.
class ServerSession {
 public:
  // `waiter` must outlive the session, and does all its waiting.
  static Result<std::unique_ptr<ServerSession>> Open(Waiter& waiter, const Endpoint& endpoint) {
    return waiter.loop().Connect(waiter, endpoint);
  }
  virtual ~ServerSession() = default;

  virtual const std::string& greeting_version() const = 0;

  // These block, and need a session that is not busy. An UPDATE counts the rows that it finds,
  // whether or not it changes them.
  virtual Result<ResultSet> Query(std::string_view sql, Duration patience) = 0;
  Result<ResultSet> Query(std::string_view sql) { return Query(sql, kUsualPatience); }
  Status Execute(std::string_view sql) { return Query(sql).status(); }
  // For a result of any size. `visit` may wait. After an error the session is of no further use.
  virtual Status ForEachRow(std::string_view sql, const std::function<Status(Row&)>& visit) = 0;
  virtual Status Use(std::string_view database) = 0;

  // Sends all the statements without waiting for a reply. COMMIT follows only once every one of
  // them has had the expected outcome. After an error the session is of no further use.
  virtual void StartStatements(std::vector<SqlStatement> statements, bool commits) = 0;
  virtual bool busy() const = 0;
  virtual bool has_file_to_send() const { return false; }
  // Not OK once a statement given to StartStatements(), or its COMMIT, has failed.
  virtual const Status& outcome() const = 0;
  virtual const SqlStatement& failed_statement() const = 0;
};

}  // namespace binrelay
