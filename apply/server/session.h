#pragma once

#include <vector>

#include "apply/server/waiter.h"
#include "net/connection.h"
#include "protocol/rows/table_map.h"
#include "protocol/wire/reply_tracker.h"

namespace binrelay {

// How long a reply may take.
inline constexpr Duration kUsualPatience = std::chrono::minutes(10);
inline constexpr Duration kEndlessPatience = std::chrono::years(100);

inline constexpr std::uint16_t kDuplicateKey = 1062;

// One statement of a pipeline.
struct SqlStatement {
  std::string sql;
  std::optional<std::uint64_t> expected_rows;  // Found or changed. Any other count is an error,
  Status if_unexpected;                        // namely this one.
  std::string subject;                         // What an error from the target is about.
  // For a single row: its table on the source, and the condition that finds it, if there is one.
  TableName shard;
  std::string row;
};

// A connection to the target. While idle it pings, so that the target can time out a dead session
// soon, and with it that session's locks. A broken connection gives Code::kIo.
class ServerSession {
 public:
  static Result<std::unique_ptr<ServerSession>> Open(Waiter& waiter, const Endpoint& endpoint);
  ServerSession(Waiter& waiter, std::unique_ptr<Connection> connection);

  const std::string& greeting_version() const { return connection_->greeting().version; }

  // These block, and need a session that is not busy.
  Result<ResultSet> Query(std::string_view sql, Duration patience = kUsualPatience);
  Status Execute(std::string_view sql) { return Query(sql).status(); }
  // For a result of any size. `visit` may wait. After an error the session is of no further use.
  Status ForEachRow(std::string_view sql, const std::function<Status(Row&)>& visit);
  Status Use(std::string_view database);

  // Sends all the statements without waiting for a reply. COMMIT follows only once every one of
  // them has had the expected outcome. After an error the session is of no further use.
  void StartStatements(std::vector<SqlStatement> statements, bool commits);
  bool busy() const { return running_ && !running_->done(); }
  // Not OK once a pipeline has failed.
  const Status& outcome() const { return outcome_; }
  const SqlStatement& failed_statement() const { return failed_statement_; }

 private:
  Task<Result<ResultSet>> Exchange(Command command, std::string_view argument, Duration patience);
  Task<Status> RunStatements(std::vector<SqlStatement> statements, bool commits);
  Task<Status> KeepOutcome(Task<Status> pipeline);
  Task<Result<ResultSet>> ReadReply(Command command, Duration patience);
  Task<Status> AwaitPongs(Instant deadline);
  Task<Result<std::vector<Row>>> ReadSomeRows(ReplyTracker& reply, std::size_t& columns);
  void Ping();

  Waiter& waiter_;
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<Timer> ping_timer_;
  std::size_t unanswered_pings_ = 0;
  bool in_exchange_ = false;
  Status outcome_;
  SqlStatement failed_statement_;
  std::optional<Task<Status>> running_;
};

}  // namespace binrelay
