#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apply/server/waiter.h"
#include "protocol/binlog/gtid.h"
#include "protocol/binlog/position.h"

namespace binrelay {

// A source's transaction, as an error names it.
struct ScriptSubject {
  Position start;
  std::optional<Gtid> gtid;
};

// Runs statements in order on one connection, many to a packet. The server works on one packet
// while the next is built, and abandons a packet at its first error. So nothing runs after a
// statement that failed, although the error may come from a later call. It is then of no further
// use.
class ScriptRunner {
 public:
  static Result<std::unique_ptr<ScriptRunner>> Open(Waiter& waiter, const Endpoint& endpoint);
  ScriptRunner(Waiter& waiter, std::unique_ptr<Connection> connection)
      : waiter_(waiter), connection_(std::move(connection)) {}

  // What the statements from now on belong to.
  void SetSubject(ScriptSubject subject);
  // That of the statement that failed, or else the newest.
  const ScriptSubject& subject() const { return failed_ ? *failed_ : subject_; }

  // For a statement of our own, which returns no rows.
  Status Add(std::string_view sql);
  // These run all that was added, and then wait for their own outcome. The first takes any text.
  // An error with the number `tolerated` counts as success.
  Result<ResultSet> RunAlone(std::string_view sql, std::uint16_t tolerated = 0);
  Status Use(std::string_view database, std::uint16_t tolerated);
  Status Finish();

 private:
  struct Packet {
    std::string payload;
    std::size_t statements = 0;
    std::vector<std::pair<std::size_t, ScriptSubject>> subjects;  // By their first statement.
  };

  Status Send();
  Task<Status> ReadOutcomes();
  Result<ResultSet> Exchange(Command command, std::string_view argument, std::uint16_t tolerated);
  Status CheckFits(std::size_t bytes) const;

  Waiter& waiter_;
  std::unique_ptr<Connection> connection_;
  std::size_t packet_limit_ = SIZE_MAX;
  Packet open_;
  Packet sent_;
  ScriptSubject subject_;
  std::optional<ScriptSubject> failed_;
  Status failure_;
};

}  // namespace binrelay
