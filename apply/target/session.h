#pragma once

#include <vector>

#include "apply/target/waiter.h"
#include "net/connection.h"

namespace binrelay {

// How long a reply may take.
inline constexpr Duration kUsualPatience = std::chrono::minutes(10);
inline constexpr Duration kEndlessPatience = std::chrono::years(100);

// One statement of a batch.
struct Order {
  std::string sql;
  std::optional<std::uint64_t> expected_rows;  // Found or changed. Any other count is an error,
  std::string if_unexpected;                   // with this message.
  std::string subject;                         // What an error from the target is about.
};

// A connection to the target. While idle it pings, so that the target can time out a dead session
// soon, and with it that session's locks. A broken connection gives Code::kIo.
class TargetSession {
 public:
  static Result<std::unique_ptr<TargetSession>> Open(Waiter& waiter, const Endpoint& endpoint);
  TargetSession(Waiter& waiter, std::unique_ptr<Connection> connection);

  const std::string& greeting_version() const { return connection_->greeting().version; }

  // These block, and need a session that is not busy.
  Result<ResultSet> Query(std::string_view sql, Duration patience = kUsualPatience);
  Status Execute(std::string_view sql) { return Query(sql).status(); }
  Status Use(std::string_view database);

  // Sends all the orders without waiting for a reply. COMMIT follows only once every one of them
  // has had the expected outcome. After an error the session is of no further use.
  void StartBatch(std::vector<Order> orders, bool commits);
  bool busy() const { return batch_ && !batch_->done(); }
  // Not OK once a batch has failed.
  const Status& outcome() const { return outcome_; }

 private:
  Task<Result<ResultSet>> Exchange(Command command, std::string_view argument, Duration patience);
  Task<Status> RunBatch(std::vector<Order> orders, bool commits);
  Task<Status> KeepOutcome(Task<Status> batch);
  Task<Result<ResultSet>> ReadReply(Command command, Duration patience);
  void Ping();

  Waiter& waiter_;
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<Timer> ping_timer_;
  std::size_t unanswered_pings_ = 0;
  bool in_exchange_ = false;
  Status outcome_;
  std::optional<Task<Status>> batch_;
};

}  // namespace binrelay
