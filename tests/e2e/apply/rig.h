// A source, a target, and a relay that applies the one to the other.
//
// With BINRELAY_TEST_TIDB=mysql://user[:password]@host:port the target is that server. Tests then
// touch only their own checkpoint there, and databases named c_* or brt* that they have created.
// With BINRELAY_TEST_TIDB_IS_THROWAWAY too, they may touch anything.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/harness/fixture.h"
#include "tests/harness/mysql/server.h"
#include "tests/harness/relay.h"

// Leaves a test that cannot work on the server of BINRELAY_TEST_TIDB.
#define SKIP_ON_TIDB(reason) \
  if (::binrelay::harness::TargetIsTidb()) GTEST_SKIP() << "not on TiDB: " << (reason)

#define SKIP_ON_SHARED_TIDB(reason)              \
  if (::binrelay::harness::TargetIsSharedTidb()) \
  GTEST_SKIP() << "not on a shared TiDB: " << (reason)

// Runs a suite derived from ModeTest once for each mode.
#define INSTANTIATE_FOR_BOTH_MODES(suite)                                   \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::Values("ordered", "causal"), \
                           [](const auto& mode) { return std::string(mode.param); })

namespace binrelay::harness {

bool TargetIsTidb();
bool TargetIsSharedTidb();

// A new server of `series`, or the one of BINRELAY_TEST_TIDB.
class TargetServer {
 public:
  explicit TargetServer(Series series = DefaultSeries(), const Arguments& options = {});
  ~TargetServer();

  const Endpoint& root() const { return root_; }
  Client& sql() { return server_ ? server_->sql() : tidb_.value(); }
  void Execute(const std::string& statement) { sql().Execute(statement); }
  // Not on TiDB.
  Server& server() { return server_.value(); }

  // The name of the checkpoint that tests use.
  const std::string& checkpoint() const { return checkpoint_; }
  // Whether a test has made this database, other than for the checkpoint.
  bool Owns(const std::string& database) const;
  // Removes those databases and the checkpoint.
  void Clear();

 private:
  std::optional<Server> server_;
  Descriptor turn_;  // A lock: test programs use the one TiDB in turn.
  std::optional<Client> tidb_;
  Endpoint root_;
  std::string checkpoint_;
  std::set<std::string> foreign_;  // The databases that were there before.
};

// Two servers that the tests of a suite can share.
struct Servers {
  // Empties the target, and calls ResetSource().
  void Reset();

  Server source;
  TargetServer target;
};

// Empties it and its binlog, then creates the database `brt`, which source.sql() uses.
void ResetSource(Server& source);

// Runs each statement in turn.
void RunAll(Client& client, const std::vector<std::string>& statements);

// A SELECT of one column, n, from 0 to 10 to the power of `digits`, less one.
std::string SelectNumbers(int digits);

struct MigrationOptions {
  std::string mode = "ordered";
  Arguments flags;
  std::string target_url;  // By default the target's root, without TLS.
  std::string source_url;  // By default the source's replication account.
  std::string source_toml;
};

// A running `binrelay serve --target`, which logs at debug level.
class Migration : public Relay {
 public:
  Migration(Server& source, TargetServer& target, const MigrationOptions& options = {});
  explicit Migration(Servers& servers, const MigrationOptions& options = {})
      : Migration(servers.source, servers.target, options) {}

  // After a failover: the server to wait for and to compare with.
  void SetSource(Server& source) { source_ = &source; }

  // Until `applied` equals `stored` and the end of the source's binlog. Throws if the applier
  // stops.
  RelayStatus::Applier WaitUntilApplied();
  // Until it has applied everything or has stopped.
  RelayStatus::Applier WaitUntilSettled();
  // Returns the applier's error. Throws if it applies everything instead.
  std::string WaitUntilStopped();
  // Waits until all is applied, and tells whether both servers then have the same tables and rows.
  testing::AssertionResult Converges();
  // Runs `binrelay apply` with `decision`, which must be accepted, and waits until it is acted on.
  void Decide(const Arguments& decision);

  // Whether no round has failed and been made again row by row, which would hide a merging bug.
  testing::AssertionResult NeverFellBack() const;

 private:
  bool HasAppliedAll(const RelayStatus& status);

  Server* source_;
  TargetServer& target_;
};

// For a suite whose tests share two servers, which each test finds as after Servers::Reset().
class ApplyTest : public SharedTest<Servers> {
 protected:
  void SetUp() override;

  static Server& source() { return world().source; }
  static TargetServer& target() { return world().target; }
  static void OnSource(const std::vector<std::string>& sql) { RunAll(source().sql(), sql); }
  static void OnTarget(const std::vector<std::string>& sql) { RunAll(target().sql(), sql); }
};

// Likewise, for the mode GetParam().
class ModeTest : public ApplyTest, public testing::WithParamInterface<const char*> {};

}  // namespace binrelay::harness
