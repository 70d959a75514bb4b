#include "tests/sim/applier/client.h"

#include <cstdlib>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "apply/server/session.h"

namespace binrelay::test {
namespace {

class ModelClient final : public ServerSession {
 public:
  ModelClient(Waiter& waiter, ModelServer& server) : waiter_(waiter), server_(server) {}
  ModelClient(const ModelClient&) = delete;
  ModelClient& operator=(const ModelClient&) = delete;
  ~ModelClient() override { server_.HangUp(id_); }

  Status Connect() {
    TRY_ASSIGN(id_, server_.Connect([this](Result<ResultSet> reply) { Take(std::move(reply)); }));
    return Status::Ok();
  }

  const std::string& greeting_version() const override { return server_.version(); }

  // The model server always answers or hangs up, so no patience runs out.
  Result<ResultSet> Query(std::string_view sql, Duration /*patience*/) override {
    BINRELAY_ASSERT(!busy());
    TRY(broken_);
    Send(std::string(sql));
    TRY(waiter_.Until([this] { return reply_.has_value(); }));
    return *std::exchange(reply_, std::nullopt);
  }

  Status ForEachRow(std::string_view sql, const std::function<Status(Row&)>& visit) override {
    TRY_ASSIGN(ResultSet reply, Query(sql, kEndlessPatience));
    for (Row& row : reply.rows) TRY(visit(row));
    return Status::Ok();
  }

  Status Use(std::string_view database) override { return Execute("USE " + std::string(database)); }

  void StartStatements(std::vector<SqlStatement> statements, bool commits) override {
    BINRELAY_ASSERT(!busy() && outcome_.ok());
    outcome_ = broken_;
    if (!outcome_.ok()) return;
    commits_ = commits;
    for (SqlStatement& statement : statements) Start(std::move(statement));
    CommitIfDue();
  }

  bool busy() const override { return !unanswered_.empty(); }
  const Status& outcome() const override { return outcome_; }
  const SqlStatement& failed_statement() const override { return failed_; }

 private:
  void Send(std::string sql) {
    if (!waiter_.cancelled()) server_.Send(id_, std::move(sql));
  }

  void Start(SqlStatement statement) {
    Send(std::exchange(statement.sql, {}));
    unanswered_.push_back(std::move(statement));
  }

  void CommitIfDue() {
    if (!busy() && std::exchange(commits_, false)) Start({"COMMIT"});
  }

  void Take(Result<ResultSet> reply) {
    if (reply.status().code() == Status::Code::kIo) broken_ = reply.status();
    if (!busy()) {
      if (!reply_) reply_ = std::move(reply);
      return;
    }
    SqlStatement statement = std::move(unanswered_.front());
    unanswered_.pop_front();
    outcome_ = reply.status();
    if (reply.ok() && statement.expected_rows && statement.expected_rows != reply->affected_rows)
      outcome_ = statement.if_unexpected;
    if (outcome_.ok()) return CommitIfDue();
    if (!statement.subject.empty()) outcome_ = outcome_.In(statement.subject);
    failed_ = std::move(statement);
    unanswered_.clear();
  }

  Waiter& waiter_;
  ModelServer& server_;
  std::uint64_t id_ = 0;
  Status broken_;
  std::optional<Result<ResultSet>> reply_;
  std::deque<SqlStatement> unanswered_;
  bool commits_ = false;
  Status outcome_;
  SqlStatement failed_;
};

class ModelLoop final : public WaitLoop {
 public:
  ModelLoop(SimClock& clock, ModelServer& server, std::uint64_t seed)
      : clock_(clock), server_(server), random_(seed), scheduler_(clock, random_.Next()) {}

  Instant Now() override { return clock_.Now(); }
  WallTime WallNow() override { return clock_.WallNow(); }
  std::unique_ptr<Timer> NewTimer(std::function<void()> on_expiry) override {
    return scheduler_.NewTimer(std::move(on_expiry));
  }
  void Offload(std::function<void()> work, std::function<void()> done) override {
    scheduler_.Offload(std::move(work), std::move(done));
  }
  void Post(std::function<void()> call) override { scheduler_.Post(std::move(call)); }

  // There is no network, which only a snapshot would ask for.
  Runtime runtime() override { std::abort(); }
  void RunWhile(const std::function<bool()>& condition) override {
    clock_.RunUntil([&condition] { return !condition(); }, kEndlessPatience);
  }
  Result<std::unique_ptr<ServerSession>> Connect(Waiter& waiter,
                                                 const Endpoint& /*endpoint*/) override {
    auto client = std::make_unique<ModelClient>(waiter, server_);
    TRY(client->Connect());
    return client;
  }
  std::uint64_t DrawRandom() override { return random_.Next(); }

 private:
  SimClock& clock_;
  ModelServer& server_;
  Random random_;
  SimScheduler scheduler_;
};

}  // namespace

std::unique_ptr<WaitLoop> NewModelLoop(SimClock& clock, ModelServer& server, std::uint64_t seed) {
  return std::make_unique<ModelLoop>(clock, server, seed);
}

}  // namespace binrelay::test
